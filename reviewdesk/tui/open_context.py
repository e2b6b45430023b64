"""Keeping open the unchanged lines that the reader opened, when the target is loaded again."""

import sys
from collections.abc import Mapping

from reviewdesk.diff.hunks import FileDiff
from reviewdesk.diff.target import Target
from reviewdesk.view.sections import ExpandedFile, expanded_file


def reopened(
    before: Mapping[str, tuple[FileDiff, ExpandedFile]], new: Target
) -> list[tuple[FileDiff, ExpandedFile]]:
    """Block to read the files. `before` is by path."""
    kept = []
    for file in new.diff.files:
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
            kept.append((file, context._replace(opened=opened)))
    return kept


def _gaps(file: FileDiff) -> list[tuple[int, int]]:
    """The lines around and between the hunks, on the old side, which an edit does not move."""
    starts = [0, *(hunk.old_start + hunk.old_count for hunk in file.hunks)]
    return list(zip(starts, [*(hunk.old_start for hunk in file.hunks), sys.maxsize], strict=True))
