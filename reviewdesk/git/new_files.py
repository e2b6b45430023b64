"""Files on disk, shown as if they were all added."""

import os
import stat

from reviewdesk.diff.headers import path_text
from reviewdesk.diff.hunks import FileDiff
from reviewdesk.diff.reader import Reader
from reviewdesk.diff.sizes import has_long_line
from reviewdesk.diff.whole import as_addition
from reviewdesk.git.disk import FILE_BYTES, is_binary


def new_file(root: str, path: str, reader: Reader) -> FileDiff:
    """An untracked file. One that cannot be shown says why, and does not stop the review of the others."""
    place = os.path.join(root, path)
    try:
        status = os.lstat(place)
        if stat.S_ISLNK(status.st_mode):
            return added(path, os.fsencode(os.readlink(place)), reader, "120000")
        if not stat.S_ISREG(status.st_mode):  # Git lists a folder only if it is a repository of its own.
            return added(path.rstrip("/"), b"", reader, "160000")
        with open(place, "rb") as file:
            content = file.read(8000 if status.st_size > FILE_BYTES else -1)
    except OSError:
        return added(path, b"", reader)._replace(withheld="unreadable")
    if not is_binary(content) and (status.st_size > FILE_BYTES or has_long_line(content)):
        return added(path, b"", reader)._replace(withheld="too large")
    return added(path, content, reader, "100755" if status.st_mode & stat.S_IXUSR else "100644")


def added(path: str, content: bytes, reader: Reader, mode: str = "100644") -> FileDiff:
    name = path_text(os.fsencode(path))
    file = FileDiff(name, name, "added", new_mode=mode, binary=is_binary(content))
    if file.binary or not content:
        return file
    (read,) = reader.read(as_addition(content))
    return file._replace(hunks=read.hunks, added=read.added)
