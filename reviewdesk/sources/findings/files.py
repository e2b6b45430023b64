"""The source for `--findings`: it reads each file, and tells its format by its content."""

import json
import os
import re
from collections.abc import AsyncIterator, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from reviewdesk.background import in_thread
from reviewdesk.comments.traits import FINDINGS
from reviewdesk.encoding import decode
from reviewdesk.errors import BadInput
from reviewdesk.events import Found, Problem, SourceEvent
from reviewdesk.limits import FINDINGS_BYTES, FINDINGS_COUNT, MB
from reviewdesk.sources.findings.fields import ImportedFinding, at, checked_finding, each
from reviewdesk.sources.findings.linters import read_checkstyle, read_diagnostic, read_eslint, read_linter
from reviewdesk.sources.findings.placing import fit_to_target
from reviewdesk.sources.findings.plain_text import read_plain
from reviewdesk.sources.findings.sarif_reader import read_sarif
from reviewdesk.sources.source import SourceContext

# Small objects take some thirty times their text's size in memory. Real reports have a tenth as many.
_MAX_PARTS = 3_000_000
_MAX_LINES = 1_000_000
_FENCED = r"(?ms)^ {0,3}```\w*[ \t]*$(.*?)(?:^ {0,3}```[ \t]*$|\Z)"
# Comments, and what `npm run` prints first. Not `##vso[...]` and the like: those are findings.
_BANNER = r"(?:[ \t\ufeff]*+(?:(?!##\w*+\[)(?:[>$#]|//)[^\n]*+)?\n)*+"
_JSON_START = re.compile(r'\s*+(?:\{|\[\s*+[{\[\]"])')

_BATCH = 2000


class FindingsSource:
    name = FINDINGS

    def __init__(self, paths: Sequence[str]) -> None:
        self._files = {path: _read_file(path) for path in paths}

    async def review(self, context: SourceContext) -> AsyncIterator[SourceEvent]:
        for path, (written, reported) in self._files.items():
            if os.path.isfile(path) and _file_version(os.stat(path)) != written:  # Its tool has run again.
                written, reported = self._files[path] = await in_thread(_read_file, path)
            for problem in (it for it in reported if isinstance(it, Problem)):
                text = f"{path} may lack findings: {problem.text}. Run the tool again."
                yield problem._replace(text=text)
            results = [it for it in reported if isinstance(it, ImportedFinding)]
            findings = await in_thread(fit_to_target, results, context.target)
            for start in range(0, len(findings), _BATCH):
                yield Found(
                    [finding._replace(written=written) for finding in findings[start : start + _BATCH]]
                )


def _file_version(status: os.stat_result) -> str:
    return f"{status.st_ino} {status.st_mtime_ns} {status.st_size}"


def _read_file(path: str) -> tuple[str, list[ImportedFinding | Problem]]:
    try:
        with open(path, "rb") as file:
            data, written = file.read(FINDINGS_BYTES + 1), _file_version(os.fstat(file.fileno()))
    except OSError as error:
        raise BadInput(f"Cannot read findings from {path}: {error.strerror}. Check the path.") from error
    if len(data) > FINDINGS_BYTES:
        raise BadInput(
            f"{path} is over the limit of {FINDINGS_BYTES // MB} MB for findings. Run its tool on less code."
        )
    try:
        text = decode(data)
        reported = read_findings(text)
    except MemoryError as error:
        raise BadInput(f"{path} does not fit in memory. Run its tool on less code.") from error
    except BadInput as error:
        raise BadInput(
            f"Cannot read findings from {path}: {error}. Correct the file, or ask its tool for SARIF."
        ) from error
    if not reported and _is_named_as_a_document(path) and "{" not in text and "<" not in text:
        raise BadInput(f"The report in {path} is empty, so its tool did not finish. Run the tool again.")
    return written, reported


def _is_named_as_a_document(path: str) -> bool:
    """A clean run still writes a document in SARIF and Checkstyle. In other formats it may write nothing."""
    names = (os.path.basename(it).lower() for it in (path, os.path.realpath(path)))
    return any("sarif" in name or name.endswith(".xml") for name in names)


def read_findings(text: str) -> list[ImportedFinding | Problem]:
    """Raise `BadInput`, naming the line, if any part cannot be used: half a file would pass for the whole."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    reported = list(islice(_read(text), FINDINGS_COUNT + 1))
    if len(reported) > FINDINGS_COUNT:
        raise BadInput(f"the limit of {FINDINGS_COUNT:,} findings is passed")
    return reported


def _read(text: str) -> Iterator[ImportedFinding | Problem]:
    start = banner.end() if (banner := re.match(_BANNER, text)) else 0
    if _JSON_START.match(text, start):
        return _read_json(text, [(start, len(text))])
    if re.match(r"\s*<(?:[?!]|\w+[\s/]|\w+>(?!:))", text[start : start + 200]):  # Not "<stdin>:1:".
        _limit(text.count("<"), "XML tags")
        return read_checkstyle(text[start:])
    fenced = [block.span(1) for block in re.finditer(_FENCED, text)]
    if any(_JSON_START.match(text, *span) for span in fenced):
        return _read_json(text, fenced)
    _limit(text.count("\n"), "lines", _MAX_LINES)
    return read_plain("\n" * text.count("\n", 0, start) + text[start:])


def _limit(count: int, parts: str, most: int = _MAX_PARTS) -> None:
    if count > most:
        raise BadInput(f"it holds more than the limit of {most:,} {parts}")


def _read_json(text: str, spans: Sequence[tuple[int, int]]) -> Iterator[ImportedFinding | Problem]:
    _limit(text.count("{") + text.count("["), "JSON objects and lists")
    for start, value, end in _values(text, spans):
        try:
            yield from _read_value(value)
        except BadInput as error:
            is_document = str(error).startswith("in ") and "\n" in text[start:end]
            raise BadInput(str(error) if is_document else f"on line {_line(text, start)}, {error}") from error


def _values(text: str, spans: Sequence[tuple[int, int]]) -> Iterator[tuple[int, object, int]]:
    """JSON values one after another: one document, one on each line, or those in a chat's code fences."""
    decoder, gap = json.JSONDecoder(), re.compile(r"[\s\ufeff,]*")
    for position, stop in spans:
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


def _read_value(value: object) -> Iterator[ImportedFinding | Problem]:
    if isinstance(value, list):
        return _items(value, "finding")
    if not isinstance(value, dict):
        raise BadInput("a finding must be a JSON object")
    parts = {key.strip().lower(): part for key, part in value.items()}
    if "message" not in parts:
        if "runs" in parts:
            return read_sarif(parts)
        if "diagnostics" in parts or parts.keys() - {"severity"} == {"source"}:
            return each(parts.get("diagnostics"), "diagnostic", lambda item: read_diagnostic(item, value))
        if "messages" in parts and "statistics" in parts:  # Pylint's json2.
            return _items(parts["messages"], "message")
        if "results" in parts and at(value, "metadata", "rulesMeta") is not None:  # ESLint's.
            return _items(parts["results"], "result")
        for name in ("comment", "finding"):
            if f"{name}s" in parts:
                return _items(parts[f"{name}s"], name)
    return iter(_item(value))


def _items(items: object, noun: str) -> Iterator[ImportedFinding]:
    return chain.from_iterable(each(items, noun, _item))


def _item(fields: dict[str, Any]) -> list[ImportedFinding]:
    if "filePath" in fields and "messages" in fields:
        return list(read_eslint(fields))
    if reported := read_linter(fields):
        return [reported]
    if at(fields, "location", "path") is not None:
        return [read_diagnostic(fields)]
    # In our own `review --json`, the source stands for the author if there is none.
    finding = checked_finding({**fields, "author": fields.get("author") or fields.get("source")})
    return [ImportedFinding(finding, is_from_linter=False)]
