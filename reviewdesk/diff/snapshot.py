"""Whole files as a diff showed them, whatever has happened to the disk or the index since."""

from typing import NamedTuple

from reviewdesk.diff.hunks import Diff, Side
from reviewdesk.diff.repo import Repo
from reviewdesk.diff.whole_files import other_side


class SnapshotTree(NamedTuple):
    """The new side is rebuilt from the old side and the hunks."""

    diff: Diff
    base: Repo  # Only its old side is read, which must never change.

    def read(self, path: str, side: Side) -> str | None:
        if side == "old":
            return self.base.read(path, "old")
        if not (files := self.diff.at(path)):
            return None if self.diff.moved_away(path) else self.base.read(path, "old")
        # A change of type is a deletion and an addition.
        file = next((file for file in files if file.status != "deleted"), None)
        if file is None or file.binary or file.withheld or file.is_link or file.is_submodule:
            return None
        old = "" if file.status == "added" else self.base.read(file.old_path, "old")
        return None if old is None else other_side(file, old, "old")
