"""Reviewdog's diagnostic format: rdjson, and rdjsonl with one diagnostic on each line."""

from typing import Any

from reviewdesk.comments.labels import category_of_rule
from reviewdesk.errors import BadInput
from reviewdesk.sources.findings.replacement import Replacement
from reviewdesk.sources.findings.reported import (
    Reported,
    at,
    checked_finding,
    last_line_at,
    list_at,
    number_at,
    text_at,
)

_NUMBERED_SEVERITIES = {"0": None, "1": "error", "2": "warning", "3": "info"}


def read_diagnostic(diagnostic: dict[str, Any], defaults: object = None) -> Reported:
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
    return Reported(finding, [_replacement(suggestion) for suggestion in list_at(diagnostic, "suggestions")])


def _replacement(suggestion: object) -> Replacement:
    """Without columns it replaces whole lines; with a start alone it inserts."""
    start = at(suggestion, "range", "start")
    end = at(suggestion, "range", "end") or start
    line, column = number_at(start, "line") or 0, number_at(start, "column") or 1
    return Replacement(
        line, column, number_at(end, "line") or line, number_at(end, "column"), text_at(suggestion, "text")
    )
