"""Commits and files from git's store, through one process that all threads share."""

import os
from _thread import allocate_lock
from collections.abc import Callable, Iterable
from typing import NamedTuple

from reviewdesk.diff.hunks import Diff, Side
from reviewdesk.diff.repo import GitRange, Match, Query, Repo, never_encrypted
from reviewdesk.diff.target import Commit
from reviewdesk.diff.whole_files import other_side
from reviewdesk.git.disk import FILE_BYTES, is_plain_path, read_inside, text_of
from reviewdesk.git.process import Git, GitProcess

INDEX = ":0"


class GitObject(NamedTuple):
    id: str
    kind: str
    content: bytes | None  # None if it is too large to be of use.


class ObjectReader:
    def __init__(self, git: Git) -> None:
        self.git = git
        self._lock = allocate_lock()
        self._process: GitProcess | None = git.start("cat-file", "--batch")

    def get(self, name: str) -> GitObject | None:
        """Names travel on standard input, where git cannot take one for an option."""
        if "\n" in name or "\0" in name:
            return None
        with self._lock:
            # It is put back only after a whole answer, so that no one reads the rest of another's.
            process, self._process = self._process or self.git.start("cat-file", "--batch"), None
            try:
                process.write(os.fsencode(name) + b"\n")
                found = _read_object(process)
            except (BrokenPipeError, EOFError):  # Git exits on some bad names, such as a missing @{upstream}.
                return None
            if found is None or found.content is not None:
                self._process = process
            return found

    def close(self) -> None:
        """End the process. The next request starts a new one."""
        with self._lock:
            self._process = None

    def commit(self, name: str) -> Commit | None:
        found = self.get(name)
        if found and found.kind == "tag":
            found = self.get(found.id + "^{commit}")
        if found is None or found.kind != "commit":
            return None
        head, _, message = (found.content or b"").decode(errors="replace").partition("\n\n")
        lines = head.split("\n")
        author = next((line for line in lines if line.startswith("author ")), "")
        parents = tuple(line[7:] for line in lines if line.startswith("parent "))
        return Commit(found.id, parents, author.partition("<")[2].partition(">")[0], message)

    def file(self, revision: str, path: str) -> bytes | None:
        found = self.get(f"{revision}:{path}") if is_plain_path(path) else None
        if found is None or found.kind != "blob" or found.content is None:
            return None
        could_be_link = 0 < len(found.content) < 4096 and b"\n" not in found.content
        return None if could_be_link and self._is_link(revision, path) else found.content

    def _is_link(self, revision: str, path: str) -> bool:
        listing = ("ls-files", "--stage") if revision == INDEX else ("ls-tree", "--full-tree", revision)
        return self.git.start(*listing, "--", path).output().startswith(b"120000")


def _read_object(process: GitProcess) -> GitObject | None:
    data = bytearray()
    while (body := data.find(b"\n") + 1) == 0:
        data += _read_more(process)
    words = data[:body].decode(errors="replace").split()
    if not words[-1].isdecimal():  # "missing" or "ambiguous".
        return None
    size = int(words[2])
    if size > FILE_BYTES:
        return GitObject(words[0], words[1], None)
    while len(data) <= body + size:
        data += _read_more(process)
    return GitObject(words[0], words[1], bytes(data[body:-1]))


def _read_more(process: GitProcess) -> bytes:
    if data := process.read():
        return data
    raise EOFError


class GitRepo(Repo):
    """Two revisions of a clone. `new` is a commit, the index, or None for the working tree."""

    def __init__(
        self,
        objects: ObjectReader,
        old: str,
        new: str | None,
        root: str | None = None,
        *,
        uncommitted: Diff | None = None,
        is_encrypted: Callable[[str], bool] = never_encrypted,
    ) -> None:
        """The index and the disk can change, so given an `uncommitted` diff, `read` rebuilds the new side."""
        self.objects = objects
        self._old, self._new, self._root = old, new, root
        self._uncommitted = uncommitted
        self._is_encrypted = is_encrypted

    def content(self, path: str, side: Side) -> bytes | None:
        """The bytes as they are now, also of an encrypted file."""
        if revision := self._old if side == "old" else self._new:
            return self.objects.file(revision, path)
        return read_inside(self._root, path) if self._root else None

    def paths(self) -> list[str]:
        revision = self._old if self._uncommitted else self._new or self._old
        listing = self.objects.git.start(
            "ls-tree", "-r", "--name-only", "--full-tree", "-z", revision
        ).output()
        paths = listing.decode(errors="replace").split("\0")[:-1]
        return self._paths_with(self._uncommitted, paths) if self._uncommitted else paths

    def git_range(self) -> GitRange:
        return GitRange(self.objects.git.folder, self._old, self._new)

    def _read(self, path: str, side: Side) -> str | None:
        if side == "new" and self._uncommitted:
            return self._rebuilt(path, self._uncommitted)
        return text_of(self.content(path, side), path)

    def _search(self, query: Query) -> Iterable[Match]:
        from reviewdesk.git.grep import grep

        if self._uncommitted is None:
            return grep(self.objects.git, self._new or self._old, query)
        return self._search_with(self._uncommitted, query, grep(self.objects.git, self._old, query))

    def _rebuilt(self, path: str, diff: Diff) -> str | None:
        if not (files := diff.at(path)):
            return None if diff.moved_away(path) else self._read(path, "old")
        # A change of type is a deletion and an addition.
        file = next((file for file in files if file.status != "deleted"), None)
        if file is None or file.binary or file.withheld or file.is_link or file.is_submodule:
            return None
        old = "" if file.status == "added" else self._read(file.old_path, "old")
        return None if old is None else other_side(file, old, "old")
