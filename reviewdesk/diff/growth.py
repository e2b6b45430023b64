"""A target that grows while its diff is read."""

import time
from collections.abc import Iterable, Iterator

from reviewdesk.diff.hunks import Diff, FileDiff

_PAUSE = 0.1  # Seconds from one step to the next, since each makes the desk lay out its rows.


def growing(batches: Iterable[list[FileDiff]]) -> Iterator[tuple[Diff, bool]]:
    """The diff so far, and whether it is complete: at once, then now and again, and at the end."""
    files: list[FileDiff] = []
    due = 0.0
    for batch in batches:
        files += batch
        if files and time.monotonic() >= due:
            yield Diff(tuple(files)), False
            due = time.monotonic() + _PAUSE
    yield Diff(files), True
