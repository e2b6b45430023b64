"""Keeping open the unchanged lines that the reader opened, when the target is loaded again."""

import sys
from collections.abc import Mapping

from reviewdesk.diff.hunks import FileDiff
from reviewdesk.diff.target import Target
from reviewdesk.view.sections import ExpandedFile, expanded_file


def reopened(expanded: Mapping[int, ExpandedFile], old: Target, new: Target) -> dict[int, ExpandedFile]:
    """Block to read the files. Both mappings are by section, which is a file's place counted from 1."""
    before = {old.diff.files[at - 1].path: (old.diff.files[at - 1], it) for at, it in expanded.items()}
    kept = {}
    for number, file in enumerate(new.diff.files if before else (), 1):
        text = new.repo.read(file.path, "new") if file.path in before else None
        if text and (context := expanded_file(file, text)):
            old_file, old_context = before[file.path]
            old_gaps = _gaps(old_file)
            opened = {
                gap: lines
                for old_gap, lines in sorted(old_context.opened.items(), key=lambda item: item[1])
                for gap, (start, stop) in enumerate(_gaps(file))
                if old_gap < len(old_gaps) and start <= old_gaps[old_gap][1] and old_gaps[old_gap][0] <= stop
            }
            kept[number] = context._replace(opened=opened)
    return kept


def _gaps(file: FileDiff) -> list[tuple[int, int]]:
    """The lines around and between the hunks, on the old side, which an edit does not move."""
    starts = [0, *(hunk.old_start + hunk.old_count for hunk in file.hunks)]
    return list(zip(starts, [*(hunk.old_start for hunk in file.hunks), sys.maxsize], strict=True))
