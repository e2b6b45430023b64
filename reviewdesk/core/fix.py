"""Replacing lines that may have moved or changed since they were reviewed."""

from collections.abc import Sequence
from typing import NamedTuple

NEIGHBOURS = 3


class Spot(NamedTuple):
    """Some lines, where they were and what stood around them. None has its line end."""

    start: int
    lines: Sequence[str]
    before: Sequence[str] = ()
    after: Sequence[str] = ()

    @classmethod
    def within(cls, lines: Sequence[str], start: int, stop: int) -> "Spot":
        return cls(
            start,
            lines[start:stop],
            lines[max(0, start - NEIGHBOURS) : start],
            lines[stop : stop + NEIGHBOURS],
        )


class Applied(NamedTuple):
    """A fix that is in the working tree, and all that it takes to undo it."""

    path: str
    spot: Spot  # The lines that it wrote.
    replaced: str  # What stood there, exactly.

    @property
    def line(self) -> int:
        return self.spot.start + 1


def find(spot: Spot, lines: Sequence[str]) -> int | None:
    """Where the lines are now. Moved lines count only if their neighbours prove them to be the same ones."""
    wanted, length = list(spot.lines), len(spot.lines)

    def company(index: int) -> int:
        above = zip(reversed(spot.before), reversed(lines[max(0, index - NEIGHBOURS) : index]), strict=False)
        below = zip(spot.after, lines[index + length : index + length + NEIGHBOURS], strict=False)
        return sum(then == now and bool(then.strip()) for then, now in (*above, *below))

    starts: Sequence[int] = range(len(lines) - length + 1)
    if wanted:
        starts = [index for index in starts if lines[index] == wanted[0]]
    found = {index: company(index) for index in starts if lines[index : index + length] == wanted}
    best = max(found.values(), default=0)
    if found.get(spot.start) == best:
        return spot.start
    leaders = [index for index, score in found.items() if score == best]
    telling = sum(bool(line.strip()) for line in (*spot.before, *spot.after))
    # If the old place still has as many of the neighbours, its lines were edited, not moved.
    is_proven = 2 * best >= telling and best > company(spot.start)
    return leaders[0] if is_proven and len(leaders) == 1 else None
