"""Reading a long hunk a little at a time."""

from collections.abc import Iterable, Iterator

from reviewdesk.diff.hunks import Hunk, Line

_PIECE = 3000  # Bytes.
_LONGEST_PIECE = 60_000


def pieces(hunk: Hunk) -> Iterator[Hunk]:
    """Cut a long hunk into short ones, so that only those that are needed become lines."""
    buffer, start, old, new = hunk.buffer, hunk.start, *first_lines(hunk)
    while start < hunk.stop:
        stop = _end_of_piece(hunk, start)
        added, removed, marks = (
            buffer.count(b"\n" + sign, start, stop) + buffer.startswith(sign, start)
            for sign in (b"+", b"-", b"\\")
        )
        same = buffer.count(b"\n", start, stop - 1) + 1 - added - removed - marks
        yield Hunk(buffer, start, stop, old, same + removed, new, same + added, added, removed, hunk.section)
        start, old, new = stop, old + same + removed, new + same + added


def each_line(hunks: Iterable[Hunk]) -> Iterator[Line]:
    """Their lines, without ever holding many."""
    for hunk in hunks:
        for piece in pieces(hunk):
            yield from piece.lines()


def first_lines(hunk: Hunk) -> tuple[int, int]:
    """Where a hunk begins on each side. For a side with no lines, a header names the line before."""
    return hunk.old_start + (hunk.old_count == 0), hunk.new_start + (hunk.new_count == 0)


def _end_of_piece(hunk: Hunk, start: int) -> int:
    buffer, stop = hunk.buffer, hunk.stop
    # Best before an unchanged line, so that a change stays together with what it replaces.
    reach = start + (_LONGEST_PIECE if hunk.added and hunk.removed else 2 * _PIECE)
    end = (
        buffer.find(b"\n ", start + _PIECE, min(reach, stop)) + 1
        or buffer.find(b"\n", reach, stop) + 1
        or stop
    )
    return (buffer.find(b"\n", end, stop) + 1 or stop) if buffer.startswith(b"\\", end) else end
