"""One side of a file as masked, numbered lines that can be searched by their code.

A file may have millions of lines, so none is kept as an object: texts are packed, and the rest is arrays.
"""

from __future__ import annotations

import re
import zlib
from array import array
from binascii import a2b_base64, b2a_base64
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from io import StringIO
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from reviewdesk.batches import batches_by_size
from reviewdesk.comments.comment import PARTIAL
from reviewdesk.diff.hunks import FileDiff, Line, Side, each_line
from reviewdesk.diff.symbols import Symbols
from reviewdesk.diff.target import Target
from reviewdesk.limits import CONTEXT_BYTES
from reviewdesk.secrets import mask, mask_file
from reviewdesk.text import short_hash, without_spacing

if TYPE_CHECKING:
    from collections.abc import Callable


_SURROUNDING_LINES = 8
# In characters. A private key spans lines, so a stretch is masked with a margin that is longer than any key.
_STRETCH, _MARGIN = 1_000_000, 100_000
_PAGE = 16_000
_BUCKETS = 65_536
_OUTLINED_LINES = 100_000  # In a longer listing, copies of a line are told apart by their neighbours alone.
_ABBREVIATED = 1500  # Characters that an ellipsis in a quote may stand for.
_OUTSIDE = "."  # The sign of a line that no hunk shows.
_QUOTE_MARKS = str.maketrans(dict.fromkeys("'`‘’“”", '"'))


class QuoteMatch(NamedTuple):
    start: int
    length: int
    whole: bool  # It covers its lines, not just a part of one.


def line_key(line: str) -> int:
    """A hash that is the same in every process. An empty line's is 0."""
    data = without_spacing(line).encode(errors="replace")
    return len(data) << 32 | zlib.crc32(data)


class FileLines:
    def __init__(
        self, runs: Iterable[tuple[str, Iterable[Line]]], side: Side, path: str, whole: bool
    ) -> None:
        """Each run of lines comes with the definition that git names above it."""
        self.side, self.whole = side, whole
        self._numbers = array("I")
        self._signs = bytearray()
        self._sections: dict[int, str] = {}
        self._secrets: dict[int, str] = {}  # By index, a hash of each line that had to be masked.
        self._texts = _Pages(text for section, run in runs for text in self._masked(path, section, run))
        self._occurrences: dict[tuple[int, ...], Sequence[int]] = {}
        self._in_hunks = lru_cache(None)(lambda code: list(filter(self.in_hunks, self.occurrences(code))))
        self._copies = lru_cache(None)(lambda code: Counter(map(self.symbol, self.occurrences(code))))
        self._neighbours = lru_cache(None)(self._neighbours_of)

    @classmethod
    def of_target(cls, target: Target, path: str, side: Side) -> FileLines:
        """The whole file where it can be had, else its hunks."""
        files = target.diff.at(path)
        is_readable = len(files) < 2 and all(file.size <= CONTEXT_BYTES for file in files)
        text = (
            target.tree.read(files[0].old_path if files and side == "old" else path, side)
            if is_readable
            else None
        )
        if not text:
            return cls.of_diff(files, side)
        listing = cls.of_text(text, side, path)
        for line in each_line(hunk for file in files for hunk in file.hunks):
            if (number := line.number(side)) and number <= len(listing._signs):
                listing._signs[number - 1] = ord(line.sign)
        return listing

    @classmethod
    def of_diff(cls, files: Sequence[FileDiff], side: Side) -> FileLines:
        other = "-" if side == "new" else "+"
        hunks = (hunk for file in files for hunk in file.hunks)
        runs = ((hunk.section, (line for line in each_line([hunk]) if line.sign != other)) for hunk in hunks)
        return cls(runs, side, files[0].path if files else "", whole=False)

    @classmethod
    def of_text(cls, text: str, side: Side, path: str = "") -> FileLines:
        texts = (line.removesuffix("\n").removesuffix("\r") for line in StringIO(text or "\n"))
        return cls(
            [("", (Line(_OUTSIDE, n, n, text) for n, text in enumerate(texts, 1)))], side, path, whole=True
        )

    @cached_property
    def keys(self) -> array[int]:
        return array("q", map(line_key, self._texts))

    @cached_property
    def version(self) -> str:
        return f"{len(self.keys):x}-{zlib.crc32(self.keys):08x}{zlib.adler32(self.keys):08x}"

    @cached_property
    def symbols(self) -> Symbols:
        return Symbols(list(self._texts) if len(self._numbers) <= _OUTLINED_LINES else [], self._sections)

    def symbol(self, index: int) -> str:
        is_known = self.whole and len(self._numbers) <= _OUTLINED_LINES
        return ("" if is_known else PARTIAL) + self.symbols.name_at(index)

    def copies(self, index: int, code: str) -> int:
        """How many times the code at that index stands in its symbol."""
        return self._copies(code)[self.symbol(index)]

    def neighbours(self, index: int) -> str:
        """Tells a line from its copies in the same symbol."""
        return self._neighbours(self.code(index, 1))[index]

    def secret(self, index: int, length: int) -> str | None:
        """16 bits: enough to tell two secrets apart, and too few to recover one."""
        hashes = [self._secrets[at] for at in range(index, index + length) if at in self._secrets]
        return short_hash(*hashes)[:4] if hashes else None

    def in_hunks(self, index: int) -> bool:
        return self._signs[index] != ord(_OUTSIDE)

    def is_changed(self, index: int) -> bool:
        return self._signs[index] in b"+-"

    def is_near_hunks(self, index: int) -> bool:
        """Whether a hunk shows some of the definition that it stands in."""
        symbol = self.symbols.at(index)
        span = self._signs[symbol.outermost.start : symbol.outermost.stop] if symbol else b""
        return bool(span.strip(_OUTSIDE.encode()))

    def has(self, index: int, quote: str) -> bool:
        return _skeleton(quote) in _skeleton(self.code(index, 1))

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
        wanted = tuple(line_key(line) for line in code.split("\n"))
        if wanted not in self._occurrences:
            hashes, buckets = self.keys, self._buckets
            places = [buckets.get(key % _BUCKETS, ()) for key in wanted]
            rarest = min(range(len(wanted)), key=lambda n: len(places[n]))
            starts = (at - rarest for at in places[rarest] if at >= rarest)
            self._occurrences[wanted] = array(
                "I", (at for at in starts if tuple(hashes[at : at + len(wanted)]) == wanted)
            )
        return self._occurrences[wanted]

    def occurrence(self, index: int, length: int) -> int:
        """How many times that code stands earlier in the hunks."""
        return bisect_left(self._in_hunks(self.code(index, length)), index)

    def search(self, quote: str) -> Iterator[QuoteMatch]:
        """Find a quote whatever its spacing and quote marks, also within a line, but never within a word."""
        wanted = " " + _tokens(quote)
        for first, length in self._candidates(quote):
            if self.reach(first, length) == length:
                lines = [_tokens(self._texts.line(index)) for index in range(first, first + length)]
                text = " " + "".join(lines)
                # It has to start on the first of these lines and end on the last.
                earliest = max(0, len(text) - len(lines[-1]) - len(wanted) + 1)
                if 0 <= text.find(wanted, earliest) < len(lines[0]):
                    yield QuoteMatch(first, length, text == wanted)

    def search_pieces(self, pieces: Sequence[str]) -> Iterator[QuoteMatch]:
        """Find a quote of which parts were left out, where its other pieces follow one another."""
        if not (wanted := [piece for piece in map(_skeleton, pieces) if piece]):
            return
        text, offsets = self._skeletons
        start = -1
        while (start := text.find(wanted[0], start + 1)) >= 0:
            end = start
            for piece in wanted:
                if (end := text.find(piece, end, end + _ABBREVIATED + len(piece))) < 0:
                    break
                end += len(piece)
            else:
                first, stop = bisect_right(offsets, start) - 1, bisect_left(offsets, end)
                if self.reach(first, stop - first) == stop - first:
                    yield QuoteMatch(first, stop - first, whole=False)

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

    def _masked(self, path: str, section: str, run: Iterable[Line]) -> Iterator[str]:
        start = len(self._numbers)
        if not self.whole:
            self._sections[start] = mask(section)
        for index, (text, masked) in enumerate(_with_masked(path, self._noted(run)), start):
            if text != masked:
                self._secrets[index] = short_hash(without_spacing(text))
            yield masked

    def _neighbours_of(self, line: str) -> dict[int, str]:
        def nearest(indexes: range) -> int:
            return next((self.keys[at] for at in indexes[:_SURROUNDING_LINES] if self.keys[at]), 0)

        alike = defaultdict(list)
        for index in self.occurrences(line):
            around = nearest(range(index - 1, -1, -1)), nearest(range(index + 1, len(self.keys)))
            alike[self.symbol(index), around].append(index)
        return {
            index: short_hash(around, rank, len(indexes))
            for (_, around), indexes in alike.items()
            for rank, index in enumerate(indexes)
        }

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
    def _buckets(self) -> dict[int, array[int]]:
        """The lines' indexes by a part of their keys."""
        buckets: dict[int, array[int]] = defaultdict(lambda: array("I"))
        for index, value in enumerate(self.keys):
            buckets[value % _BUCKETS].append(index)
        return buckets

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
        for page in batches_by_size(lines, _PAGE, _with_end):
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


def _with_masked(path: str, lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    stretches = batches_by_size(lines, _STRETCH, _with_end)
    above, stretch = "", next(stretches, [])
    while stretch:
        following = next(stretches, [])
        text = above + "\n".join(stretch)
        below = "\n" + "\n".join(following)[:_MARGIN] if following else ""
        start = above.count("\n")
        yield from zip(stretch, mask_file(path, text + below).split("\n")[start:], strict=False)
        above, stretch = text[-_MARGIN:] + "\n", following


def _skeleton(code: str) -> bytes:
    """One byte for each character that is not spacing: enough to rule out most places."""
    return without_spacing(code).translate(_QUOTE_MARKS).encode("ascii", "replace")


def _tokens(code: str) -> str:
    """Each word and each other mark, followed by one space."""
    return " ".join([*re.findall(r"\w+|\S", code.translate(_QUOTE_MARKS)), ""])


class FileVersions:
    def __init__(self, load: Callable[[str], str | None] = lambda name: None) -> None:
        self._load = load
        self._packed: dict[str, str | None] = {}

    def add(self, listing: FileLines) -> str:
        if not self._packed.get(listing.version):
            self._packed[listing.version] = b2a_base64(zlib.compress(listing.keys, 1), newline=False).decode()
        return listing.version

    def include(self, packed: dict[str, str]) -> None:
        self._packed |= packed

    def keys(self, name: str | None) -> Sequence[int] | None:
        """None if it is lost."""
        try:
            return array("q", zlib.decompress(a2b_base64(self.packed([name]).get(name or "", ""))))
        except (ValueError, zlib.error):
            return None

    def packed(self, names: Iterable[str | None]) -> dict[str, str]:
        """As they are stored."""
        wanted = set(filter(None, names))
        self._packed |= {name: self._load(name) for name in wanted - self._packed.keys()}
        return {name: text for name in sorted(wanted) if (text := self._packed[name])}
