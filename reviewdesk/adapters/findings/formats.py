"""Reading a findings file, whose format is told by its shape and never by its name."""

import json
import re
from collections.abc import Iterator
from typing import Any

from reviewdesk.adapters.findings.reported import Reported, each
from reviewdesk.adapters.findings.reviewdog import read_diagnostic
from reviewdesk.adapters.findings.sarif import read_sarif
from reviewdesk.core.encoding import decode
from reviewdesk.core.errors import BadInput
from reviewdesk.core.events import Problem
from reviewdesk.core.findings import finding_from
from reviewdesk.core.limits import FINDINGS_COUNT

# Small objects take some thirty times their text's size in memory. Real reports have a tenth as many.
_MOST_CONTAINERS = 3_000_000
_FENCED = r"(?ms)^ {0,3}```\w*[ \t]*$(.*?)(?:^ {0,3}```[ \t]*$|\Z)"


def read_findings(data: bytes) -> list[Reported | Problem]:
    """Raise `BadInput`, naming the line, if any part cannot be used: half a file would pass for the whole."""
    text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
    if text.count("{") + text.count("[") > _MOST_CONTAINERS:
        raise BadInput(f"it holds more than the limit of {_MOST_CONTAINERS:,} JSON objects and lists")
    reported: list[Reported | Problem] = []
    for start, value, end in _values(text):
        try:
            for one in _reported(value):
                reported.append(one)
                if len(reported) > FINDINGS_COUNT:
                    raise BadInput(f"the limit of {FINDINGS_COUNT:,} findings is passed")
        except BadInput as error:
            is_document = str(error).startswith("in ") and "\n" in text[start:end]
            raise BadInput(str(error) if is_document else f"on line {_line(text, start)}, {error}") from error
    return reported


def _values(text: str) -> Iterator[tuple[int, object, int]]:
    """JSON values one after another: one document, one on each line, or those in a chat's code fences."""
    decoder, gap = json.JSONDecoder(), re.compile(r"[\s\ufeff,]*")
    is_bare = re.match(r"\s*(?:\{|\[\s*[{\]])", text)
    fenced = [] if is_bare else [block.span(1) for block in re.finditer(_FENCED, text)]
    for position, stop in fenced or [(0, len(text))]:
        while (start := gap.match(text, position).end()) < stop:  # type: ignore[union-attr]
            try:
                value, position = decoder.raw_decode(text, start)
            except json.JSONDecodeError as error:
                raise BadInput(_not_json(text, start, error)) from error
            except (ValueError, RecursionError) as error:
                raise BadInput(
                    f"line {_line(text, start)} is nested too deeply or has too long a number"
                ) from error
            yield start, value, position


def _not_json(text: str, start: int, error: json.JSONDecodeError) -> str:
    # When one of a series of JSON lines is cut short, the decoder notices only on the next.
    first, _, rest = text[start : error.pos + 1].partition("\n")
    is_one_line = not first.rstrip().endswith(("{", "[")) and rest.strip() in ("", "{")
    line = _line(text, start) if is_one_line else error.lineno
    return (
        f"line {line} is not valid JSON ({error.msg.removesuffix(' at').removesuffix(' starting').lower()})"
    )


def _line(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _reported(value: object) -> Iterator[Reported | Problem]:
    if isinstance(value, list):
        return each(value, "finding", _one)
    if not isinstance(value, dict):
        raise BadInput("a finding must be a JSON object")
    parts = {key.strip().lower(): part for key, part in value.items()}
    if "message" not in parts:
        if "runs" in parts:
            return read_sarif(value)
        if "diagnostics" in parts or parts.keys() - {"severity"} == {"source"}:
            return each(parts.get("diagnostics"), "diagnostic", lambda item: read_diagnostic(item, value))
        for name in ("comment", "finding"):
            if f"{name}s" in parts:
                return each(parts[f"{name}s"], name, _one)
    return iter([_one(value)])


def _one(fields: dict[str, Any]) -> Reported:
    if isinstance(fields.get("location"), dict) and "path" in fields["location"]:
        return read_diagnostic(fields)
    # In our own `review --json`, the source says who spoke unless an author does.
    return Reported(finding_from({**fields, "author": fields.get("author") or fields.get("source")}))
