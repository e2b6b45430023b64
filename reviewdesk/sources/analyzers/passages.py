"""Searching a diff's own text, signs and all, without making an object of each line."""

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reviewdesk.diff.hunks import FileDiff

_PASSAGE_BYTES = 16 * 1024
_BREATH = 0.00005


class AddedLine(NamedTuple):
    number: int
    text: str
    start: int  # Where it starts in the passage.


class Passage(NamedTuple):
    """Whole lines of a hunk."""

    text: str
    first_line: int

    def added_lines(self, positions: Iterable[int]) -> Iterator[AddedLine | None]:
        """The added line at each of the rising positions; None where the line is not an added one."""
        number, start, end, line = self.first_line, 0, -1, None
        for position in positions:
            if position > end:
                previous, start = start, self.text.rfind("\n", 0, position) + 1
                number += _new_lines(self.text[previous:start])
                end = self.text.index("\n", position)
                text = self.text[start + 1 : end].removesuffix("\r")
                line = AddedLine(number, text, start) if self.text[start] == "+" else None
            yield line


def passages(file: FileDiff) -> Iterator[Passage]:
    for hunk in file.hunks:
        start, number = hunk.start, hunk.new_start
        while hunk.added and start < hunk.stop:
            stop = hunk.buffer.find(b"\n", start + _PASSAGE_BYTES, hunk.stop) + 1 or hunk.stop
            text = hunk.buffer[start:stop].decode(errors="replace")
            yield Passage(text if text.endswith("\n") else text + "\n", number)
            if stop < hunk.stop:
                number += _new_lines(text)
            if start // _PASSAGE_BYTES != stop // _PASSAGE_BYTES:
                # Hand the interpreter to the desk now, rather than when its 5 ms of waiting run out.
                time.sleep(_BREATH)
            start = stop


def holds(file: FileDiff, cue: bytes) -> bool:
    return any(hunk.buffer.find(cue, hunk.start, hunk.stop) >= 0 for hunk in file.hunks)


def _new_lines(text: str) -> int:
    return text.count("\n") - text.count("\n-") - text.count("\n\\") - text.startswith(("-", "\\"))
