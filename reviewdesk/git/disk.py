"""Reading files from the disk safely: a diff's paths are untrusted."""

import os
import stat
import time
from collections.abc import Callable

from reviewdesk.diff.hunks import Side
from reviewdesk.diff.repo import Repo, never_encrypted
from reviewdesk.limits import MB

FILE_BYTES = 20 * MB  # Above this, a file is not read whole.


class DiskRepo(Repo):
    """The files under a folder as they are now, whichever side is asked for."""

    def __init__(self, root: str, is_encrypted: Callable[[str], bool] = never_encrypted) -> None:
        self._root = root
        self._is_encrypted = is_encrypted

    def _read(self, path: str, side: Side) -> str | None:
        return text_of(read_inside(self._root, path), path)


class DiskSnapshot:
    """A folder's files as they were when this was made. One that changes before it is read is lost."""

    def __init__(self, root: str | None) -> None:
        self._root = root
        self._made = time.time_ns()
        self._kept: dict[str, bytes | None] = {}

    def keep(self, path: str) -> None:
        self._kept[path] = read_inside(self._root, path) if self._root else None

    def content(self, path: str) -> bytes | None:
        if path not in self._kept and self._root and (content := read_inside(self._root, path)) is not None:
            try:
                if os.lstat(os.path.join(self._root, path)).st_ctime_ns <= self._made:
                    self._kept[path] = content
            except OSError:
                return None
        return self._kept.get(path)


def is_plain_path(path: str) -> bool:
    """Whether it stays below the folder that it starts from, and out of git's own."""
    # A file system that ignores case also ignores some invisible characters, and dots at the end.
    names = (name.encode("ascii", "ignore").lower().rstrip(b". ") for name in path.split("/"))
    return (
        "\0" not in path
        and {"", ".", ".."}.isdisjoint(path.split("/"))
        and {b".git", b"git~1"}.isdisjoint(names)
    )


def path_inside(root: str, path: str) -> str | None:
    """The absolute path, if no link or trick on the way leads anywhere else."""
    if not is_plain_path(path):
        return None
    place = root
    for name in path.split("/"):
        place = os.path.join(place, name)
        if os.path.islink(place):
            return None
    return place


def read_inside(root: str, path: str) -> bytes | None:
    """None for what is missing, unreadable, huge or not an ordinary file."""
    if (place := path_inside(root, path)) is None:
        return None
    try:
        status = os.lstat(place)
        if not stat.S_ISREG(status.st_mode) or status.st_size > FILE_BYTES:
            return None
        with open(os.open(place, os.O_RDONLY | os.O_NOFOLLOW), "rb") as file:
            return file.read()
    except OSError:
        return None


def is_binary(data: bytes) -> bool:
    """Git's own test."""
    return b"\0" in data[:8000]


def is_nearly_text(data: bytes) -> bool:
    """UTF-8 with a few stray NUL bytes, which git calls binary though a compiler may not mind them."""
    return data.count(b"\0") <= 1 + len(data) // 50 and "\ufffd" not in data.decode(errors="replace")


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def text_of(data: bytes | None, path: str = "") -> str | None:
    """A file as its diff shows it. None if it is binary."""
    if data is None:
        return None
    if is_notebook(path):
        from reviewdesk.diff.notebooks import cells_source

        return cells_source(data)
    try:
        if not is_binary(data):
            return data.decode()
    except UnicodeDecodeError:
        pass
    from reviewdesk.encoding import source_text

    return source_text(data)
