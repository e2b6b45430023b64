"""A hunk's lines as rows."""

from collections.abc import Sequence
from itertools import groupby

from reviewdesk.diff.hunks import Line
from reviewdesk.view.rows import Code
from reviewdesk.view.words import pair_up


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


def squeezed(line: Line) -> str:
    return "".join(line.text.split())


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

    old, new = list(map(squeezed, removed)), list(map(squeezed, added))
    rows: list[Code] = []
    for step, a, a_stop, b, b_stop in SequenceMatcher(None, old, new).get_opcodes():
        if step == "equal":
            pairs = zip(removed[a:a_stop], added[b:b_stop], strict=True)
            rows += (_unchanged(after, before.old) for before, after in pairs)
        elif any(old[a:a_stop]) or any(new[b:b_stop]):
            rows += _change(removed[a:a_stop], added[b:b_stop], split)
        else:
            rows += (_unchanged(line, None) for line in added[b:b_stop])
    return rows


def _unchanged(line: Line, old: int | None) -> Code:
    same = line._replace(sign=" ", old=old)
    return Code(same, same)
