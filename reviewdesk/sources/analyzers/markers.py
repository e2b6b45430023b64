"""What should be in no file: conflict markers, and characters that reorder the text around them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from reviewdesk.comments.comment import Finding
from reviewdesk.diff.hunks import FileDiff
from reviewdesk.diff.target import Target
from reviewdesk.sources.analyzers.analyzer import Steps

_CHUNK_BYTES = 16 * 1024

# A row of "=" alone also underlines headings, so it proves nothing.
_CONFLICT = r"(?m)^\+(?:<{7}|>{7}|\|{7})(?: [^\n]*)?\r?$"
# Embeddings, overrides and isolates. The marks U+200E and U+200F are everyday punctuation in translations.
_DIRECTION = "[\u202a-\u202e\u2066-\u2069]"


class _AddedLine(NamedTuple):
    number: int
    text: str
    start: int  # Where it starts in the chunk.


class _HunkChunk(NamedTuple):
    """Whole lines of a hunk, with their signs. Searching these spares making an object of each line."""

    text: str
    first_line: int

    def added_lines(self, positions: Iterable[int]) -> Iterator[_AddedLine | None]:
        """The added line at each of the rising positions; None where the line is not an added one."""
        number, start, end, line = self.first_line, 0, -1, None
        for position in positions:
            if position > end:
                previous, start = start, self.text.rfind("\n", 0, position) + 1
                number += _new_lines(self.text[previous:start])
                end = self.text.index("\n", position)
                text = self.text[start + 1 : end].removesuffix("\r")
                line = _AddedLine(number, text, start) if self.text[start] == "+" else None
            yield line


def check_conflicts(files: Sequence[FileDiff], target: Target) -> Steps:
    for file in files:
        if _contains(file, b"<" * 7) or _contains(file, b">" * 7):
            yield [_conflict(file.path, line) for line in _matching(file, _CONFLICT)]


def check_direction(files: Sequence[FileDiff], target: Target) -> Steps:
    for file in files:
        if _contains(file, b"\xe2"):  # In UTF-8 each of them starts with this byte.
            yield [_override(file.path, line) for line in _matching(file, _DIRECTION)]


def _chunks(file: FileDiff) -> Iterator[_HunkChunk]:
    for hunk in file.hunks:
        start, number = hunk.start, hunk.new_start
        while hunk.added and start < hunk.stop:
            stop = hunk.buffer.find(b"\n", start + _CHUNK_BYTES, hunk.stop) + 1 or hunk.stop
            text = hunk.buffer[start:stop].decode(errors="replace")
            yield _HunkChunk(text if text.endswith("\n") else text + "\n", number)
            if stop < hunk.stop:
                number += _new_lines(text)
            start = stop


def _contains(file: FileDiff, cue: bytes) -> bool:
    return any(hunk.buffer.find(cue, hunk.start, hunk.stop) >= 0 for hunk in file.hunks)


def _new_lines(text: str) -> int:
    return text.count("\n") - text.count("\n-") - text.count("\n\\") - text.startswith(("-", "\\"))


def _conflict(path: str, line: _AddedLine) -> Finding:
    return Finding(
        path,
        "A merge conflict marker was left in. Resolve the conflict and remove its markers.",
        line.number,
        quote=line.text,
        category="bug",
        severity="high",
        rule_code="conflict-marker",
    )


def _override(path: str, line: _AddedLine) -> Finding:
    return Finding(
        path,
        "A hidden Unicode direction override (bidirectional control) can make this line read differently "
        "from how it runs. Remove it, or write it as an escape.",
        line.number,
        quote=line.text,
        category="security",
        severity="high",
        suggestion=re.sub(_DIRECTION, "", line.text) or None,
        rule_code="direction-override",
    )


def _matching(file: FileDiff, pattern: str) -> list[_AddedLine]:
    """The first two added lines that match: enough to tell whether there are repeats."""
    found: dict[int, _AddedLine] = {}
    for chunk in _chunks(file):
        for line in chunk.added_lines(match.start() for match in re.finditer(pattern, chunk.text)):
            if line:
                found[line.number] = line
            if len(found) == 2:
                return [*found.values()]
    return [*found.values()]
