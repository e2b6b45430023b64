"""The files behind a diff, wherever they come from: a clone, a patch, a folder or a forge."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

from reviewdesk.diff.hunks import Side


def never_encrypted(path: str) -> bool:
    return False


class Repo(ABC):
    """A subclass says where the files come from. The rules that hold for all of them are applied here."""

    # Files that the diff shows in another form than they are stored in (git/conversion.py).
    converted: Mapping[tuple[str, Side], Callable[[], str | None]] = {}
    _is_encrypted: Callable[[str], bool] = staticmethod(never_encrypted)

    def read(self, path: str, side: Side) -> str | None:
        """Block, and return the text. None if it is missing, binary, huge, encrypted or a symbolic link."""
        if converted_text := self.converted.get((path, side)):
            return converted_text()
        return None if self._is_encrypted(path) else self._read(path, side)

    @abstractmethod
    def _read(self, path: str, side: Side) -> str | None: ...


class NoRepo(Repo):
    """For a diff that has no files behind it."""

    def _read(self, path: str, side: Side) -> str | None:
        return None
