"""Making an earlier change again on today's base, so that a comparison leaves out the base's changes."""

import zlib
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from reviewdesk.diff.hunks import FileDiff, first_lines


class KeptLine(NamedTuple):
    sign: str
    key: int
    text: str = ""  # With its line end. Only an added line needs it: the others are found in the base.


class KeptHunk(NamedTuple):
    start: int  # Its index in the base that it was made on.
    lines: Sequence[KeptLine]

    def keys(self, without: str) -> list[int]:
        return [line.key for line in self.lines if line.sign != without]


class _Edit(NamedTuple):
    start: int
    stop: int
    lines: Sequence[KeptLine]  # Those that it removes and adds.


def short_key(line: str) -> int:
    """Sixteen bits: enough to find a few lines together, too few to recover a secret."""
    return zlib.crc32(line.encode(errors="replace")) & 0xFFFF


def kept_hunks(file: FileDiff) -> list[KeptHunk]:
    """Without any text."""
    return [
        KeptHunk(
            first_lines(hunk)[0] - 1,
            [KeptLine(line.sign, short_key(line.text + line.end)) for line in hunk.lines()],
        )
        for hunk in file.hunks
    ]


def rebased(hunks: Sequence[KeptHunk], base: Sequence[str], present: Sequence[KeptHunk] = ()) -> list[str]:
    """The base with the hunks applied. Where the two conflict, the hunk wins: it is what the reader saw.

    `present` is the change as it is now, which shows where the author has put an edit that conflicts.
    """
    keys = [short_key(line) for line in base]
    present_edits = [edit for hunk in present for edit in _edits(hunk, hunk.start)]
    edits: list[_Edit] = []
    shift = 0
    for hunk in hunks:
        old, new, expected = hunk.keys("+"), hunk.keys("-"), hunk.start + shift
        # The longer goes first, since at the end of a file one side can be the start of the other.
        sides = sorted((old, new), key=len, reverse=True)
        places = [(at, side) for side in sides if (at := _nearest(side, keys, expected)) is not None]
        if not places:
            edits += _conflicting_edits(hunk, keys, expected, present_edits)
            continue
        at, side = min(places, key=lambda place: abs(place[0] - expected))
        shift = at - hunk.start
        if side is old:
            for edit in _edits(hunk, at):
                # At the edge of a file, the base may have added lines of its own in the very same place.
                edge = len(base) if edit.start == at + len(old) else 0 if edit.stop == at else None
                same = None if edge is None else _made_again(edit, present_edits, edge)
                edits.append(same if same and edit.start == edit.stop and same.start == edge else edit)
        else:  # The base has this change by now.
            shift += len(new) - len(old)
    lines: list[str] = []
    done = 0
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        lines += base[done : edit.start]
        lines += (line.text for line in edit.lines if line.sign == "+")
        done = max(done, edit.stop)
    return [*lines, *base[done:]]


def _edits(hunk: KeptHunk, at: int) -> Iterator[_Edit]:
    for is_context, group in groupby(hunk.lines, lambda line: line.sign == " "):
        lines = list(group)
        start, at = at, at + sum(line.sign != "+" for line in lines)
        if not is_context:
            yield _Edit(start, at, lines)


def _made_again(edit: _Edit, present: Sequence[_Edit], near: int) -> _Edit | None:
    """The edit in the place where the present change makes it, if it does."""
    signs = [line[:2] for line in edit.lines]
    same = (other for other in present if [line[:2] for line in other.lines] == signs)
    nearest = min(same, key=lambda other: abs(other.start - near), default=None)
    return nearest and nearest._replace(lines=edit.lines)


def _nearest(block: list[int], keys: list[int], expected: int) -> int | None:
    if not block:
        return None if keys else 0
    if keys[expected : expected + len(block)] == block:
        return expected
    starts = (at for at, key in enumerate(keys) if key == block[0] and keys[at : at + len(block)] == block)
    return min(starts, key=lambda at: abs(at - expected), default=None)


def _conflicting_edits(
    hunk: KeptHunk, keys: list[int], expected: int, present: Sequence[_Edit]
) -> Iterator[_Edit]:
    """For a hunk among whose lines the base has changed."""
    old, new = hunk.keys("+"), hunk.keys("-")
    matched, landed = _matched(old, keys, expected), _matched(new, keys, expected)
    added_before = 0
    for edit in _edits(hunk, 0):
        added = sum(line.sign == "+" for line in edit.lines)
        in_new = range(edit.start + added_before, edit.start + added_before + added)
        added_before += added - (edit.stop - edit.start)
        own = [matched[at] for at in range(edit.start, edit.stop) if at in matched]
        above = max((at for at in matched if at < edit.start), default=None)
        below = min((at for at in matched if at >= edit.stop), default=None)
        low = expected if above is None else matched[above] + 1
        if same := _made_again(edit, present, low):
            yield same
        elif not own and all(at in landed for at in in_new):
            continue  # The base has this change by now.
        elif own and len(own) == edit.stop - edit.start:
            yield edit._replace(start=own[0], stop=own[-1] + 1)
        else:
            high = len(keys) if below is None else matched[below]
            if above is not None:
                start = min(low + edit.start - above - 1, high)
            else:
                start = max(high - below + edit.start, 0) if below is not None else min(low, high)
            yield edit._replace(start=start, stop=min(start + edit.stop - edit.start, high))


def _matched(block: list[int], keys: list[int], expected: int) -> dict[int, int]:
    """Where the block's lines stand, around the place where most of them do."""
    wanted = {key: at for at, key in enumerate(block)}
    guesses = {max(at - wanted[key], 0) for at, key in enumerate(keys) if key in wanted}
    start = max(
        guesses,
        key=lambda at: (len(wanted.keys() & keys[at : at + len(block) + 2]), -abs(at - expected)),
        default=0,
    )
    first = max(start - len(block), 0)
    blocks = SequenceMatcher(None, block, keys[first : start + 3 * len(block)], False).get_matching_blocks()
    return {at + step: first + there + step for at, there, size in blocks for step in range(size)}
