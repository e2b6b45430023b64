"""One side of a file as masked, numbered lines that can be searched by their code."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from reviewdesk.core.diff import FileDiff, Line, Side
from reviewdesk.core.secrets import mask

_SURROUNDING_LINES = 8


class Match(NamedTuple):
    start: int
    length: int
    whole: bool  # It covers its lines, not just a part of one.


def squeezed(code: str) -> str:
    """Code without its spacing, so that it is recognised after a reformat."""
    return "".join(code.split())


class Listing:
    def __init__(self, runs: Iterable[Sequence[Line]], side: Side) -> None:
        self.side = side
        self.lines: list[Line] = []
        for run in runs:
            # A run is masked as one text, because a private key spans lines.
            masked = mask("\n".join(line.text for line in run)).split("\n")
            self.lines += (
                line if line.text == text else line._replace(text=text)
                for line, text in zip(run, masked, strict=False)
            )
        self._index = {line.number(side): index for index, line in reversed(list(enumerate(self.lines)))}

    @classmethod
    def of_diff(cls, files: Iterable[FileDiff], side: Side) -> "Listing":
        other = "-" if side == "new" else "+"
        hunks = (hunk for file in files for hunk in file.hunks)
        return cls(([line for line in hunk.lines() if line.sign != other] for hunk in hunks), side)

    @classmethod
    def of_text(cls, text: str, side: Side) -> "Listing":
        lines = enumerate(text.removesuffix("\n").split("\n"), 1)
        return cls([[Line(" ", n, n, line.removesuffix("\r")) for n, line in lines]], side)

    def index_of(self, number: int | None) -> int | None:
        return self._index.get(number)

    def number(self, index: int) -> int:
        return self.lines[index].number(self.side) or 0

    def reach(self, index: int, length: int) -> int:
        """How many of `length` lines from here follow one another in the file."""
        first, length = self.number(index), min(length, len(self.lines) - index)
        return next((n for n in range(length) if self.number(index + n) != first + n), length)

    def code(self, index: int, length: int) -> str:
        return "\n".join(line.text for line in self.lines[index : index + length])

    def surroundings(self, index: int, length: int) -> tuple[str, str]:
        """The lines that touch these above and below, as far as the listing has them."""
        first = self.number(index)
        above = sum(self.index_of(first - n) == index - n for n in range(1, _SURROUNDING_LINES + 1))
        below = self.reach(index + length - 1, _SURROUNDING_LINES + 1) - 1
        return self.code(index - above, above), self.code(index + length, below)

    def occurrences(self, code: str) -> Sequence[int]:
        """Where that code stands, line for line."""
        lines = [squeezed(line) for line in code.split("\n")]
        starts = self._starts.get(lines[0], [])
        if len(lines) == 1:
            return starts
        return [start for start in starts if self._squeezed[start : start + len(lines)] == lines]

    def occurrence(self, index: int, length: int) -> int:
        return bisect_left(self.occurrences(self.code(index, length)), index)

    def search(self, quote: str) -> Iterator[Match]:
        """Find a quote whatever its spacing and line breaks, also within a line, but never within a word."""
        if not (wanted := _tokens(quote)):
            return
        text, offsets = self._tokenised
        found = text.find(" " + wanted)
        while found >= 0:
            end = found + len(wanted)
            first, last = bisect_right(offsets, found) - 1, bisect_left(offsets, end) - 1
            length = last - first + 1
            if self.reach(first, length) == length:
                yield Match(first, length, offsets[first] == found and offsets[last + 1] == end)
            found = text.find(" " + wanted, found + 1)

    @cached_property
    def _squeezed(self) -> list[str]:
        return [squeezed(line.text) for line in self.lines]

    @cached_property
    def _starts(self) -> dict[str, list[int]]:
        starts: dict[str, list[int]] = {}
        for index, text in enumerate(self._squeezed):
            starts.setdefault(text, []).append(index)
        return starts

    @cached_property
    def _tokenised(self) -> tuple[str, list[int]]:
        lines = [_tokens(line.text) for line in self.lines]
        return " " + "".join(lines), list(accumulate(map(len, lines), initial=0))


def _tokens(code: str) -> str:
    """Each word and each other mark, followed by one space."""
    return " ".join([*re.findall(r"\w+|\S", code), ""])
