"""Reading linters' own formats: JSON by a table of field names, ESLint, Checkstyle and reviewdog."""

from bisect import bisect
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any, NamedTuple
from xml.etree import ElementTree

from reviewdesk.comments.labels import category_of_rule
from reviewdesk.comments.traits import FINDINGS
from reviewdesk.errors import BadInput
from reviewdesk.events import Problem
from reviewdesk.sources.findings.fields import (
    ImportedFinding,
    at,
    checked_finding,
    each,
    last_line_at,
    list_at,
    number_at,
    text_at,
)
from reviewdesk.sources.replacements import Replacement
from reviewdesk.text import one_line

_ESLINT_SEVERITIES = {1: "warning", 2: "error"}

_NUMBERED_SEVERITIES = {"0": None, "1": "error", "2": "warning", "3": "info"}


class LinterFormat(NamedTuple):
    author: str | None
    required_keys: str  # The keys by which it is known.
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


def read_linter(item: dict[str, Any]) -> ImportedFinding | None:
    """None if the object has no shape in the table."""
    form = next((it for it in _FORMATS if all(_has(item, mark) for mark in it.required_keys.split())), None)
    if form is None:
        return None
    fields = {"author": form.author, **item}
    for name, paths in form.fields.items():
        if found := next(filter(None, (at(item, *_keys(path)) for path in paths.split())), None):
            fields[name] = found
    return _from_ruff(fields) if form is _RUFF else ImportedFinding(checked_finding(fields))


def _keys(path: str) -> list[str | int]:
    return [int(key) if key.isdigit() else key for key in path.split(".")]


def _has(item: dict[str, Any], path: str) -> bool:
    return path in item or ("." in path and at(item, *_keys(path)) is not None)


def _from_ruff(fields: dict[str, Any]) -> ImportedFinding:
    finding = checked_finding(fields)
    if finding.rule_code in (None, "invalid-syntax"):
        finding = finding._replace(category="bug", severity="high")
    if cell := number_at(fields, "cell"):  # A notebook's rows count from the start of each cell.
        message = f"Cell {cell}, line {finding.line}: {finding.message}"
        return ImportedFinding(finding._replace(line=None, message=message))
    return ImportedFinding(finding, _ruff_fix(fields))


def _ruff_fix(diagnostic: object) -> list[Replacement]:
    def position(edit: object, end: str) -> tuple[int, int]:
        return number_at(edit, end, "row") or 0, number_at(edit, end, "column") or 1

    is_safe = at(diagnostic, "fix", "applicability") == "safe"
    return [
        Replacement(*position(edit, "location"), *position(edit, "end_location"), text_at(edit, "content"))
        for edit in (list_at(diagnostic, "fix", "edits") if is_safe else ())
    ]


def read_eslint(file: dict[str, Any]) -> Iterator[ImportedFinding]:
    """ESLint groups its messages by file, and places a fix by UTF-16 offsets into that file's source."""
    source = text_at(file, "source").removeprefix("\ufeff")
    widths = (len(line.encode("utf-16-le")) // 2 + 1 for line in source.split("\n"))
    starts = list(accumulate(widths, initial=0))

    def position(offset: int) -> tuple[int, int]:
        line = bisect(starts, offset)
        return line, offset - starts[line - 1] + 1

    def read(message: dict[str, Any]) -> ImportedFinding:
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
                return ImportedFinding(finding, [Replacement(*position(start), *position(end), text)])
        return ImportedFinding(finding)

    return each(file["messages"], "message", read)


def read_checkstyle(text: str) -> Iterator[ImportedFinding | Problem]:
    if "<!ENTITY" in text:  # A few of them can expand to gigabytes.
        raise BadInput("it declares XML entities")
    try:
        root = ElementTree.fromstring(text.strip())
    except ElementTree.ParseError as error:
        raise BadInput(f"it is not valid XML ({error})") from error
    if root.tag.rpartition("}")[2].lower() != "checkstyle":
        raise BadInput("it is XML, but not Checkstyle's")
    files = root.findall("{*}file")
    if len(files) != len(root):
        raise BadInput("it holds something other than <file> elements")
    for file in files:
        path = file.get("name")
        for element in file:
            if element.tag.endswith("exception"):
                yield Problem(FINDINGS, one_line(f"its tool failed on {path}")[:300], incomplete=True)
            elif element.get("severity") != "ignore":
                yield _checkstyle_finding(path, element.attrib)


def _checkstyle_finding(path: str | None, attributes: dict[str, str]) -> ImportedFinding:
    code = attributes.get("source", "")
    try:
        fields = {**attributes, "path": path, "rule_code": code, "category": category_of_rule(code)}
        return ImportedFinding(checked_finding(fields))
    except BadInput as error:
        raise BadInput(f"in the entry for {one_line(str(path))[:200]}, {error}") from error


def read_diagnostic(diagnostic: dict[str, Any], defaults: object = None) -> ImportedFinding:
    """One entry of reviewdog's rdjson or rdjsonl."""
    span = at(diagnostic, "location", "range")
    location = at(diagnostic, "location") or {}
    is_placed = not span or at(span, "start") == {} or at(span, "start", "line") is not None
    if not is_placed or not isinstance(location, dict) or location.keys() - {"path", "range"}:
        raise BadInput("the location is given in a form that is not known")
    if not location and diagnostic.keys() & {"file", "filename", "path", "line", "range"}:
        raise BadInput("'location' is missing")
    severity = at(diagnostic, "severity") or at(defaults, "severity")
    code = text_at(diagnostic, "code", "value")
    finding = checked_finding(
        {
            "path": at(diagnostic, "location", "path") or "",
            "message": at(diagnostic, "message"),
            "line": at(span, "start", "line"),
            "end_line": last_line_at(at(span, "end"), "line", "column"),
            "severity": _NUMBERED_SEVERITIES.get(str(severity), severity),
            "category": at(diagnostic, "category") or category_of_rule(code),
            "rule_code": code,
            "author": text_at(diagnostic, "source", "name") or text_at(defaults, "source", "name"),
        }
    )
    return ImportedFinding(
        finding, [_reviewdog_replacement(suggestion) for suggestion in list_at(diagnostic, "suggestions")]
    )


def _reviewdog_replacement(suggestion: object) -> Replacement:
    """Without columns it replaces whole lines; with a start alone it inserts."""
    start = at(suggestion, "range", "start")
    end = at(suggestion, "range", "end") or start
    line, column = number_at(start, "line") or 0, number_at(start, "column") or 1
    return Replacement(
        line, column, number_at(end, "line") or line, number_at(end, "column"), text_at(suggestion, "text")
    )
