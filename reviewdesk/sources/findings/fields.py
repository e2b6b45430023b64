"""Reading a finding's fields out of JSON that may have any shape."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from reviewdesk.comments.comment import Finding
from reviewdesk.comments.finding_json import field_of, finding_from, has_field, plain_keys, whole_number
from reviewdesk.comments.labels import category_of, severity_of
from reviewdesk.errors import BadInput
from reviewdesk.sources.replacements import Replacement

T = TypeVar("T")

_LINE_KEY = re.compile(
    r"line(?:s|n[or]|num|range|start|begin|from|$)|^(?:loc|pos|row|range|span|region|start|begin|ln$)"
)
_SEVERITY_KEY = re.compile(r"severity|^(?:level|priority|sev|impact|risk|risklevel)$")
_NO_SEVERITY = ("", "unknown", "unknown_severity", "unspecified", "n/a", "null")


class ImportedFinding(NamedTuple):
    """A finding as a file has it. Its path and its fix can be worked out only against a target."""

    finding: Finding
    fix: Sequence[Replacement] = ()
    is_from_linter: bool = True  # A linter's paths start where it ran. Ours start at the repository's top.


def checked_finding(fields: Mapping[str, object]) -> Finding:
    """Refuse an object whose line or severity would be lost, since `--fail-on` could then pass wrongly."""
    finding, given = finding_from(fields), plain_keys(fields)
    if not has_field(given, "line") and not finding.quote:
        places = [value for key, value in _entries(given) if _LINE_KEY.search(key)]
        if re.search(r"\d", str(places)) or re.search(r":\d+$", finding.path):
            raise BadInput("the line is given in a form that is not known")
    label = field_of(given, "severity")
    if severity_of(label):
        return finding
    kind = field_of(given, "category")
    if label is None and not category_of(kind) and (severity := severity_of(kind)):  # "type": "error"
        return finding._replace(severity=severity)
    for key, value in _entries(given):
        if _SEVERITY_KEY.search(key) and value is not None and str(value).strip().lower() not in _NO_SEVERITY:
            raise BadInput("the severity is not one of critical, high, medium and low")
    return finding


def _entries(given: Mapping[str, object], depth: int = 3) -> Iterator[tuple[str, object]]:
    for key, value in given.items():
        yield key, value
        for inner in value if isinstance(value, list) else [value]:
            if depth and isinstance(inner, dict):
                yield from _entries(plain_keys(inner), depth - 1)


def at(value: object, *keys: str | int) -> Any:
    """What lies at a path through JSON, or None where the path leads nowhere."""
    for key in keys:
        if isinstance(key, int):
            value = value[key] if isinstance(value, list) and 0 <= key < len(value) else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: object, *keys: str | int) -> str:
    found = at(value, *keys)
    return found.encode(errors="replace").decode() if isinstance(found, str) else ""


def number_at(value: object, *keys: str | int) -> int | None:
    found = whole_number(at(value, *keys))
    return found if found and found > 0 else None


def last_line_at(value: object, line: str, column: str) -> int | None:
    """A span that ends at the start of a line takes nothing of that line."""
    last = number_at(value, line)
    return last - 1 if last and number_at(value, column) == 1 else last


def list_at(value: object, *keys: str | int) -> list[Any]:
    found = at(value, *keys)
    return found if isinstance(found, list) else []


def each(items: object, noun: str, read: Callable[[dict[str, Any]], T]) -> Iterator[T]:
    """Read a list of objects, and name a bad one by its number. Go writes an empty list as null."""
    if not isinstance(items, list | None):
        raise BadInput(f"the {noun}s are not a list")
    for number, item in enumerate(items or (), 1):
        try:
            if not isinstance(item, dict):
                raise BadInput("it is not an object")
            yield read(item)
        except BadInput as error:
            raise BadInput(f"in {noun} {number}, {error}") from error
