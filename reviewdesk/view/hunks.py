"""A hunk's lines as rows."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from reviewdesk.core.diff import Hunk, Line
from reviewdesk.view.rows import Code
from reviewdesk.view.words import pair_up

_PIECE = 3000  # Bytes.
_LONGEST_PIECE = 60_000


def pieces(hunk: Hunk) -> Iterator[Hunk]:
    """Cut a long hunk into short ones, so that only those on screen are ever read."""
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


def first_lines(hunk: Hunk) -> tuple[int, int]:
    """Where a hunk begins on each side. For a side with no lines, a header names the line before."""
    return hunk.old_start + (hunk.old_count == 0), hunk.new_start + (hunk.new_count == 0)


def code_rows(lines: Sequence[Line], *, split: bool, ignore_space: bool) -> list[Code]:
    rows: list[Code] = []
    for unchanged, group in groupby(lines, lambda line: line.sign == " "):
        run = list(group)
        if unchanged:
            rows += [Code(line, line) for line in run]
            continue
        removed = [line for line in run if line.sign == "-"]
        added = [line for line in run if line.sign == "+"]
        rows += _without_space(removed, added, split) if ignore_space else _change(removed, added, split)
    return rows


def _change(removed: list[Line], added: list[Line], split: bool) -> list[Code]:
    indexes = pair_up([line.text for line in removed], [line.text for line in added])
    pairs = [(None if a is None else removed[a], None if b is None else added[b]) for a, b in indexes]
    if split:
        return [Code(old, new) for old, new in pairs]
    return [Code(old, None, new) for old, new in pairs if old] + [
        Code(None, new, old) for old, new in pairs if new
    ]


def _without_space(removed: list[Line], added: list[Line], split: bool) -> list[Code]:
    """Lines that differ only in whitespace become unchanged ones, and so do empty lines."""
    from difflib import SequenceMatcher

    old, new = (["".join(line.text.split()) for line in side] for side in (removed, added))
    rows: list[Code] = []
    for step, a, a_stop, b, b_stop in SequenceMatcher(None, old, new).get_opcodes():
        if step == "equal":
            pairs = zip(removed[a:a_stop], added[b:b_stop], strict=True)
            rows += [Code(same := after._replace(sign=" ", old=before.old), same) for before, after in pairs]
        elif any(old[a:a_stop]) or any(new[b:b_stop]):
            rows += _change(removed[a:a_stop], added[b:b_stop], split)
        else:
            rows += [Code(same := line._replace(sign=" "), same) for line in added[b:b_stop]]
    return rows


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
