from typing import Protocol

from reviewdesk.diff.hunks import Side


class Repo(Protocol):
    """Whole files on either side of a diff."""

    def read(self, path: str, side: Side) -> str | None:
        """Block, and return the text; None for what is missing, binary, huge or a symbolic link."""


class NoRepo:
    """A bare patch has no files behind it."""

    def read(self, path: str, side: Side) -> str | None:
        return None
