"""One finding, from the fields that a tool or a model wrote."""

import re
from collections.abc import Mapping

from reviewdesk.comments.comment import Finding
from reviewdesk.comments.labels import category_of, severity_of
from reviewdesk.comments.suggestions import is_code
from reviewdesk.comments.topics import known_topic
from reviewdesk.diff.hunks import Side
from reviewdesk.errors import BadInput

# Our name for each field, then other tools' names for it, in small letters and without separators.
_NAMES = {
    "path": ("path", "file", "filename", "filepath"),
    "message": ("message", "body", "comment", "description"),
    "line": ("startline", "line", "linenumber"),
    "end_line": ("endline", "line"),
    "category": ("category", "type", "kind"),
    "severity": ("severity", "level", "priority"),
    "rule_code": ("rulecode", "ruleid", "rule"),
    "author": ("author", "tool"),
}
_SIDES: dict[str, Side] = {"new": "new", "right": "new", "old": "old", "left": "old"}


def finding_from(fields: Mapping[str, object]) -> Finding:
    """Raise `BadInput`, naming the field, if it cannot be used. An unknown label counts as no label."""
    given = plain_keys(fields)
    path, message = _text(given, "path"), (_text(given, "message") or "").strip()
    if path is None:
        raise BadInput("'path' is missing")
    if not message:
        raise BadInput("'message' is missing")
    line, end_line = _line(given, "line"), _line(given, "end_line")
    side = (_text(given, "side") or "").strip().lower() or "new"
    if side not in _SIDES:
        raise BadInput('\'side\' must be "new" or "old"')
    return Finding(
        path=path.strip(),
        message=message,
        line=line,
        end_line=end_line if line and end_line and end_line > line else None,
        side=_SIDES[side],
        quote=_text(given, "quote") or None,
        category=category_of(field_of(given, "category")),
        severity=severity_of(field_of(given, "severity")) or "medium",
        suggestion=_suggestion(given),
        author=_label(given, "author"),
        rule_code=_label(given, "rule_code"),
        topic=known_topic(_label(given, "topic") or ""),
    )


def _suggestion(given: Mapping[str, object]) -> str | None:
    """Outside, an empty suggestion means none. Inside, it removes the lines, which `delete` asks for."""
    text = _text(given, "suggestion") or ""
    if str(given.get("delete")).strip().lower() != "true":
        return text or None
    # If it also gives new code, to delete the lines would lose that code.
    is_new_code = is_code(text) and text.split() != (_text(given, "quote") or "").split()
    return text if is_new_code else ""


def plain_keys(fields: Mapping[str, object]) -> dict[str, object]:
    """The same, with keys in small letters and without separators."""
    return {
        key.strip().lower().replace("_", "").replace("-", "").replace(" ", ""): value
        for key, value in fields.items()
    }


def has_field(given: Mapping[str, object], field: str) -> bool:
    return any(name in given for name in _NAMES[field])


def field_of(given: Mapping[str, object], field: str) -> object:
    return next((given[name] for name in _NAMES.get(field, (field,)) if given.get(name) is not None), None)


def _text(given: Mapping[str, object], field: str) -> str | None:
    value = field_of(given, field)
    if value is None:
        return None
    if not isinstance(value, str):
        raise BadInput(f"'{field}' must be text")
    # JSON can spell half of a surrogate pair, which no file or terminal can hold.
    return value.encode(errors="replace").decode().replace("\r\n", "\n")


def _label(given: Mapping[str, object], field: str) -> str | None:
    """An optional name. Some tools keep an object under the same key, which is none of our business."""
    if not isinstance(field_of(given, field), str):
        return None
    return (_text(given, field) or "").strip() or None


def _line(given: Mapping[str, object], field: str) -> int | None:
    """Tools write 0 or -1 for "no line"."""
    value = field_of(given, field)
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    if (number := whole_number(value)) is None:
        raise BadInput(f"'{field}' must be a line's number")
    return number if number > 0 else None


def whole_number(value: object) -> int | None:
    """From 12, 12.0 or "12"."""
    is_scalar = isinstance(value, str | int | float)
    match = re.fullmatch(r"\s*(-?\d{1,9})(?:\.0+)?\s*", str(value)) if is_scalar else None
    return int(match[1]) if match else None
