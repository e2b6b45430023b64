"""Linters' own JSON, read by a table of where each keeps a finding's fields."""

from bisect import bisect
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any, NamedTuple

from reviewdesk.comments.labels import category_of_rule
from reviewdesk.sources.findings.replacement import Replacement
from reviewdesk.sources.findings.reported import (
    Reported,
    at,
    checked_finding,
    each,
    list_at,
    number_at,
    text_at,
)


class LinterFormat(NamedTuple):
    author: str | None
    marks: str  # The keys by which it is known.
    fields: Mapping[str, str]  # For each of our fields, the dotted paths where it may stand.


_RUFF = LinterFormat(
    "ruff",
    "filename location.row",
    {"path": "filename", "line": "location.row", "rule_code": "code"},
)
_FORMATS = (
    _RUFF,
    LinterFormat(
        "pylint",
        "path symbol type",
        {"severity": "severity type", "end_line": "endLine", "rule_code": "message-id messageId symbol"},
    ),
    LinterFormat("mypy", "file hint code", {"rule_code": "code"}),
    LinterFormat(  # GitLab Code Quality, and Code Climate from which it comes.
        None,
        "description location.path",
        {
            "path": "location.path",
            "line": "location.lines.begin location.positions.begin.line",
            "end_line": "location.lines.end location.positions.end.line",
            "category": "categories.0",
            "rule_code": "check_name",
            "author": "engine_name",
        },
    ),
)
_ESLINT_SEVERITIES = {1: "warning", 2: "error"}


def read_linter(item: dict[str, Any]) -> Reported | None:
    """None if the object has no shape in the table."""
    form = next((it for it in _FORMATS if all(_has(item, mark) for mark in it.marks.split())), None)
    if form is None:
        return None
    fields = {"author": form.author, **item}
    for name, paths in form.fields.items():
        if found := next(filter(None, (at(item, *_keys(path)) for path in paths.split())), None):
            fields[name] = found
    return _from_ruff(fields) if form is _RUFF else Reported(checked_finding(fields))


def _keys(path: str) -> list[str | int]:
    return [int(key) if key.isdigit() else key for key in path.split(".")]


def _has(item: dict[str, Any], path: str) -> bool:
    return path in item or ("." in path and at(item, *_keys(path)) is not None)


def _from_ruff(fields: dict[str, Any]) -> Reported:
    finding = checked_finding(fields)
    if finding.rule_code in (None, "invalid-syntax"):
        finding = finding._replace(category="bug", severity="high")
    if cell := number_at(fields, "cell"):  # A notebook's rows count from the start of each cell.
        message = f"Cell {cell}, line {finding.line}: {finding.message}"
        return Reported(finding._replace(line=None, message=message))
    return Reported(finding, _ruff_fix(fields))


def _ruff_fix(diagnostic: object) -> list[Replacement]:
    def position(edit: object, end: str) -> tuple[int, int]:
        return number_at(edit, end, "row") or 0, number_at(edit, end, "column") or 1

    is_safe = at(diagnostic, "fix", "applicability") == "safe"
    return [
        Replacement(*position(edit, "location"), *position(edit, "end_location"), text_at(edit, "content"))
        for edit in (list_at(diagnostic, "fix", "edits") if is_safe else ())
    ]


def read_eslint(file: dict[str, Any]) -> Iterator[Reported]:
    """ESLint groups its messages by file, and places a fix by UTF-16 offsets into that file's source."""
    source = text_at(file, "source").removeprefix("\ufeff")
    widths = (len(line.encode("utf-16-le")) // 2 + 1 for line in source.split("\n"))
    starts = list(accumulate(widths, initial=0))

    def position(offset: int) -> tuple[int, int]:
        line = bisect(starts, offset)
        return line, offset - starts[line - 1] + 1

    def read(message: dict[str, Any]) -> Reported:
        severity = message.get("severity")
        finding = checked_finding(
            {
                **message,
                "path": file["filePath"],
                "endLine": None,  # A problem's node may be a whole function.
                "severity": _ESLINT_SEVERITIES.get(number_at(severity) or 0, severity),
                "category": category_of_rule(text_at(message, "ruleId")),
                "author": "ESLint",
            }
        )
        match at(message, "fix", "range"):
            case [int(start), int(end)] if source and 0 <= start <= end:
                text = text_at(message, "fix", "text")
                return Reported(finding, [Replacement(*position(start), *position(end), text)])
        return Reported(finding)

    return each(file["messages"], "message", read)
