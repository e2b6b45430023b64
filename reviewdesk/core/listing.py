"""One side of a file as masked, numbered lines that can be searched by their code.

A file may have millions of lines, so none is kept as an object: texts are packed, and the rest is arrays.
"""

import re
import zlib
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from io import StringIO
from itertools import pairwise
from typing import NamedTuple

from reviewdesk.core.diff import FileDiff, Line, Side
from reviewdesk.core.groups import in_groups
from reviewdesk.core.pieces import each_line
from reviewdesk.core.secrets import mask

_SURROUNDING_LINES = 8
# In characters. A private key spans lines, so a stretch is masked with a margin that is longer than any key.
_STRETCH, _MARGIN = 1_000_000, 100_000
_PAGE = 16_000
_BUCKETS = 65_536


class Match(NamedTuple):
    start: int
    length: int
    whole: bool  # It covers its lines, not just a part of one.


def squeezed(code: str) -> str:
    """Code without its spacing, so that it is recognised after a reformat."""
    return "".join(code.split())


class Listing:
    def __init__(self, runs: Iterable[Iterable[Line]], side: Side) -> None:
        self.side = side
        self._numbers = array("I")
        self._signs = bytearray()
        self._texts = _Pages(text for run in runs for text in _masked(self._noted(run)))
        self._occurrences: dict[tuple[int, ...], Sequence[int]] = {}

    @classmethod
    def of_diff(cls, files: Iterable[FileDiff], side: Side) -> "Listing":
        other = "-" if side == "new" else "+"
        hunks = (hunk for file in files for hunk in file.hunks)
        return cls(((line for line in each_line([hunk]) if line.sign != other) for hunk in hunks), side)

    @classmethod
    def of_text(cls, text: str, side: Side) -> "Listing":
        lines = enumerate(StringIO(text or "\n"), 1)
        return cls([(Line(" ", n, n, line.removesuffix("\n").removesuffix("\r")) for n, line in lines)], side)

    def index_of(self, number: int | None) -> int | None:
        order = self._by_number
        at = bisect_left(order, number or 0, key=self.number)
        return order[at] if at < len(order) and self.number(order[at]) == number else None

    def number(self, index: int) -> int:
        return self._numbers[index]

    def signs(self, index: int, length: int) -> str:
        return self._signs[index : index + length].decode()

    def reach(self, index: int, length: int) -> int:
        """How many of `length` lines from here follow one another in the file."""
        first, length = self.number(index), min(length, len(self._numbers) - index)
        return next((n for n in range(length) if self.number(index + n) != first + n), length)

    def code(self, index: int, length: int) -> str:
        return "\n".join(map(self._texts.line, range(len(self._numbers))[index : index + length]))

    def surroundings(self, index: int, length: int) -> tuple[str, str]:
        """The lines that touch these above and below, as far as the listing has them."""
        first = self.number(index)
        above = sum(self.index_of(first - n) == index - n for n in range(1, _SURROUNDING_LINES + 1))
        below = self.reach(index + length - 1, _SURROUNDING_LINES + 1) - 1
        return self.code(index - above, above), self.code(index + length, below)

    def occurrences(self, code: str) -> Sequence[int]:
        """Where that code stands, line for line."""
        wanted = tuple(hash(squeezed(line)) for line in code.split("\n"))
        if wanted not in self._occurrences:
            hashes, buckets = self._hashed
            starts = (at for at in buckets.get(wanted[0] % _BUCKETS, ()) if hashes[at] == wanted[0])
            self._occurrences[wanted] = array(
                "I", (at for at in starts if tuple(hashes[at : at + len(wanted)]) == wanted)
            )
        return self._occurrences[wanted]

    def occurrence(self, index: int, length: int) -> int:
        return bisect_left(self.occurrences(self.code(index, length)), index)

    def search(self, quote: str) -> Iterator[Match]:
        """Find a quote whatever its spacing and line breaks, also within a line, but never within a word."""
        wanted = " " + _tokens(quote)
        for first, length in self._candidates(quote):
            if self.reach(first, length) == length:
                lines = [_tokens(self._texts.line(index)) for index in range(first, first + length)]
                text = " " + "".join(lines)
                # It has to start on the first of these lines and end on the last.
                earliest = max(0, len(text) - len(lines[-1]) - len(wanted) + 1)
                if 0 <= text.find(wanted, earliest) < len(lines[0]):
                    yield Match(first, length, text == wanted)

    def _candidates(self, quote: str) -> Iterator[tuple[int, int]]:
        """The start and length of each span of lines that has the quote's characters in a row."""
        if not (wanted := _skeleton(quote)):
            return
        text, offsets = self._skeletons
        found = text.find(wanted)
        while found >= 0:
            first, stop = bisect_right(offsets, found) - 1, bisect_left(offsets, found + len(wanted))
            yield first, stop - first
            found = text.find(wanted, min(offsets[first + 1], offsets[stop] - len(wanted) + 1))

    def _noted(self, run: Iterable[Line]) -> Iterator[str]:
        for line in run:
            self._numbers.append(line.number(self.side) or 0)
            self._signs += line.sign.encode()
            yield line.text

    @cached_property
    def _by_number(self) -> Sequence[int]:
        """The indexes in the order of their numbers. Only a series of patches has them in another."""
        indexes = range(len(self._numbers))
        if all(one <= other for one, other in pairwise(self._numbers)):
            return indexes
        return array("I", sorted(indexes, key=self.number))

    @cached_property
    def _hashed(self) -> tuple[Sequence[int], dict[int, "array[int]"]]:
        """Each squeezed line's hash, whose 64 bits can stand for it, and the indexes by a part of that."""
        hashes = array("q", (hash(squeezed(text)) for text in self._texts))
        buckets: dict[int, array[int]] = defaultdict(lambda: array("I"))
        for index, value in enumerate(hashes):
            buckets[value % _BUCKETS].append(index)
        return hashes, buckets

    @cached_property
    def _skeletons(self) -> tuple[bytearray, Sequence[int]]:
        text, offsets = bytearray(), array("I", [0])
        for line in self._texts:
            text += _skeleton(line)
            offsets.append(len(text))
        return text, offsets


class _Pages:
    """Lines of text, compressed a page at a time."""

    def __init__(self, lines: Iterable[str]) -> None:
        packed: list[bytes] = []
        self._starts = [0]
        for page in in_groups(lines, _PAGE, _with_end):
            packed.append(zlib.compress("\n".join(page).encode(errors="replace"), 1))
            self._starts.append(self._starts[-1] + len(page))
        self._page = lru_cache(4)(lambda number: zlib.decompress(packed[number]).decode().split("\n"))

    def line(self, index: int) -> str:
        number = bisect_right(self._starts, index) - 1
        return self._page(number)[index - self._starts[number]]

    def __iter__(self) -> Iterator[str]:
        for number in range(len(self._starts) - 1):
            yield from self._page(number)


def _with_end(line: str) -> int:
    return len(line) + 1


def _masked(lines: Iterable[str]) -> Iterator[str]:
    stretches = in_groups(lines, _STRETCH, _with_end)
    above, stretch = "", next(stretches, [])
    while stretch:
        following = next(stretches, [])
        text = above + "\n".join(stretch)
        below = "\n" + "\n".join(following)[:_MARGIN] if following else ""
        start = above.count("\n")
        yield from mask(text + below).split("\n")[start : start + len(stretch)]
        above, stretch = text[-_MARGIN:] + "\n", following


def _skeleton(code: str) -> bytes:
    """One byte for each character that is not spacing: enough to rule out most places."""
    return squeezed(code).encode("ascii", "replace")


def _tokens(code: str) -> str:
    """Each word and each other mark, followed by one space."""
    return " ".join([*re.findall(r"\w+|\S", code), ""])
