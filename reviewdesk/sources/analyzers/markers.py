"""What should be in no file: conflict markers, and characters that reorder the text around them."""

import re
from collections.abc import Sequence

from reviewdesk.comments.comment import Finding
from reviewdesk.diff.hunks import FileDiff
from reviewdesk.diff.target import Target
from reviewdesk.sources.analyzers.passages import AddedLine, holds, passages
from reviewdesk.sources.analyzers.source import Steps

# A row of "=" alone also underlines headings, so it proves nothing.
_CONFLICT = r"(?m)^\+(?:<{7}|>{7}|\|{7})(?: [^\n]*)?\r?$"
# Embeddings, overrides and isolates. The marks U+200E and U+200F are everyday punctuation in translations.
_DIRECTION = "[\u202a-\u202e\u2066-\u2069]"


def check_conflicts(files: Sequence[FileDiff], target: Target) -> Steps:
    for file in files:
        if holds(file, b"<" * 7) or holds(file, b">" * 7):
            yield [_conflict(file.path, line) for line in _matching(file, _CONFLICT)]


def check_direction(files: Sequence[FileDiff], target: Target) -> Steps:
    for file in files:
        if holds(file, b"\xe2"):  # In UTF-8 each of them starts with this byte.
            yield [_override(file.path, line) for line in _matching(file, _DIRECTION)]


def _conflict(path: str, line: AddedLine) -> Finding:
    return Finding(
        path,
        "A merge conflict marker was left in. Resolve the conflict and remove its markers.",
        line.number,
        quote=line.text,
        category="bug",
        severity="high",
        rule_code="conflict-marker",
    )


def _override(path: str, line: AddedLine) -> Finding:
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


def _matching(file: FileDiff, pattern: str) -> list[AddedLine]:
    """The first two added lines that match: enough to tell whether there are repeats."""
    found: dict[int, AddedLine] = {}
    for passage in passages(file):
        for line in passage.added_lines(match.start() for match in re.finditer(pattern, passage.text)):
            if line:
                found[line.number] = line
            if len(found) == 2:
                return [*found.values()]
    return [*found.values()]
