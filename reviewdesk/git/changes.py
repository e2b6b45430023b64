"""A comparison's files, in batches as git writes them."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from reviewdesk import limits
from reviewdesk.diff.hunks import FileDiff
from reviewdesk.diff.sizes import Sizes, refuse_bytes
from reviewdesk.git.objects import INDEX
from reviewdesk.git.process import Process
from reviewdesk.git.repository import Repository
from reviewdesk.git.revisions import Comparison

if TYPE_CHECKING:
    from reviewdesk.diff.reader import Reader

_OPTIONS = (
    *("--patch", "-M", "--no-color", "--no-ext-diff", "--no-textconv", "--submodule=short"),
    "--ignore-submodules=dirty",  # Looking inside one would run git under that submodule's settings.
)
_FILE_START = b"\ndiff --git "
_FIRST_BATCH_BYTES = 6_000  # More than a screenful.
_BATCH_BYTES = limits.MB // 8


class Changes:
    """Git starts at once, and works while the caller prepares."""

    def __init__(self, repository: Repository, comparison: Comparison) -> None:
        self._git, self._root = repository.git, repository.root
        old, new = comparison.old, comparison.new
        sides = {
            None: ("diff-index", old),
            INDEX: ("diff-index", "--cached", "--ita-invisible-in-index", old),
        }
        self._command = (*sides.get(new, ("diff-tree", "-r", old, new or "")), *_OPTIONS)
        self._tracked = self._git.start(*self._command, "--")
        self._untracked = None if new else self._git.start("ls-files", "--others", "--exclude-standard", "-z")
        self.problems: list[str] = []

    def batches(self) -> Iterator[list[FileDiff]]:
        from reviewdesk.diff.reader import Reader

        reader = Reader()
        for piece in _pieces(self._tracked):
            self._note_conflicts(piece)
            if files := list(reader.read(piece)):
                yield files
        if self._untracked and self._root:
            paths = self._untracked.output().split(b"\0")[:-1]
            self._untracked.check()
            if paths:
                yield from _new_files(self._root, paths, reader)

    def as_text(self, files: list[FileDiff]) -> Iterator[FileDiff]:
        """The same files, whatever their attributes say."""
        from reviewdesk.diff.reader import Reader

        reader = Reader()
        for start in range(0, len(files), 200):  # A command line has a limit.
            paths = {path for file in files[start : start + 200] for path in (file.old_path, file.path)}
            for piece in _pieces(self._git.start(*self._command, "--text", "--", *paths)):
                yield from reader.read(piece)

    def _note_conflicts(self, piece: bytes) -> None:
        mark = b"* Unmerged path "
        if "--cached" in self._command and (piece.startswith(mark) or b"\n" + mark in piece):
            problem = "Files with unresolved conflicts were not reviewed. Resolve them and run 'git add'."
            self.problems = [problem]


def _pieces(process: Process) -> Iterator[bytes]:
    """The output, cut between files: first a little, then ever more."""
    pending, wanted, searched = bytearray(), _FIRST_BATCH_BYTES, 0
    while data := process.read():
        pending += data
        refuse_bytes(len(pending))
        cut = pending.find(_FILE_START, max(searched, wanted)) + 1
        searched = max(0, len(pending) - len(_FILE_START))
        if cut:
            yield bytes(memoryview(pending)[:cut])
            del pending[:cut]
            wanted, searched = min(wanted * 4, _BATCH_BYTES), 0
    process.check()
    yield bytes(pending)


def _new_files(root: str, paths: list[bytes], reader: "Reader") -> Iterator[list[FileDiff]]:
    from reviewdesk.git.new_files import new_file

    Sizes().add_files(len(paths))
    start, size = 0, 8
    while start < len(paths):
        yield [new_file(root, os.fsdecode(path), reader) for path in paths[start : start + size]]
        start, size = start + size, min(size * 4, 200)
