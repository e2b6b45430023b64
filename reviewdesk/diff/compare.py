"""Diffing two texts that git has never seen."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from reviewdesk.diff.hunks import Hunk
from reviewdesk.diff.whole import ended_lines

_CONTEXT = 3
_MOST_COMPARED = 50_000  # Lines. Between changes that are further apart, all count as changed.


def hunks_between(old_text: str, new_text: str) -> list[Hunk]:
    old, new = ended_lines(old_text), ended_lines(new_text)
    top = _shared(old, new)
    bottom = _shared(old[top:][::-1], new[top:][::-1])
    # Matching can take quadratic time, so it is spared the ends that are the same.
    top, bottom = max(top - _CONTEXT, 0), max(bottom - _CONTEXT, 0)
    return list(_hunks(old[top : len(old) - bottom], new[top : len(new) - bottom], top))


def _shared(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (before, after) in pairs if before != after), min(len(old), len(new)))


def _hunks(old: list[str], new: list[str], skipped: int) -> Iterator[Hunk]:
    if min(len(old), len(new)) > _MOST_COMPARED:
        groups = [[("replace", 0, len(old), 0, len(new))]]
    else:
        groups = list(SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT))
    for group in groups:
        lines: list[str] = []
        for kind, i, i_stop, j, j_stop in group:
            lines += ((" " if kind == "equal" else "-") + line for line in old[i:i_stop])
            lines += ("+" + line for line in new[j:j_stop] if kind != "equal")
        ended = (line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
        body = "".join(ended).encode()
        added, removed = (sum(line[0] == sign for line in lines) for sign in "+-")
        old_count, new_count = len(lines) - added, len(lines) - removed
        old_start, new_start = (
            skipped + group[0][1] + bool(old_count),
            skipped + group[0][3] + bool(new_count),
        )
        yield Hunk(body, 0, len(body), old_start, old_count, new_start, new_count, added, removed)
