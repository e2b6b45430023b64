"""What compilers and linters say about a line."""

import re
from collections.abc import Iterator, Sequence

from reviewdesk.sources.checks.failure import Failure, Frame

_ARROW = re.compile(r"\s*--> (.+?):(\d{1,9}):\d+$")
_LOCATED = re.compile(
    r"\s*+(?:\[(?P<maven>ERROR|WARNING|WARN)\] |vet: |[\w.-]++: (?=\S+:\d+: ))?"
    r"(?P<path>[^\s:(][^:]*?)"
    r"(?::(?P<line>\d{1,9})(?::\d+)?(?::\s*| - )|\((?P<tsc>\d{1,9})(?:,\d+)?\): |:\[(?P<pom>\d{1,9}),\d+\] "
    r"|: line (?P<shell>\d{1,9}): )(?P<text>.*)"
)
_LEVEL = re.compile(
    r"(?:fatal |runtime )?(error|warning|note|help|remark)(?: (\w+\d)|\[([\w:-]+)\])?: ?", re.I
)
_CODE = re.compile(r"^([A-Z]{1,5}\d{3,4})\b|\[(?:-Werror[=,])?(?:-W)?([a-z][a-z-]+)=?\]$")
_INCLUDED = re.compile(r"(?:In file included| +) from ([^:]+):(\d{1,9})")
_DETAIL = 6  # Lines of quoted code and remarks that follow a diagnostic.


def arrows(lines: Sequence[str]) -> Iterator[Failure]:
    """Rustc and ruff put the place on the line under the message."""
    for index in range(1, len(lines)):
        place, head = _ARROW.match(lines[index]), lines[index - 1]
        if place and head[:1].isalpha():
            failure = _diagnosed(head, [Frame(place[1], int(place[2]))], range(index - 1, _end(lines, index)))
            labels = (line.partition("^ ")[2] for line in lines[index : failure.lines.stop])
            if not head.startswith(("note", "help")):
                yield failure._replace(
                    text=": ".join(filter(None, [failure.text, next(filter(None, labels), "")]))
                )


def is_located(line: str) -> bool:
    return bool(_LOCATED.match(line))


def plain(lines: Sequence[str]) -> Iterator[Failure]:
    return (it for it in plain_with_notes(lines) if not it.text.startswith(("note:", "help:", "remark:")))


def plain_with_notes(lines: Sequence[str]) -> Iterator[Failure]:
    """`file:line: message`, as javac, gcc, clang, Go, tsc and most others write it."""
    callers: list[Frame] = []  # How the user's code led into a header or a template.
    for index, line in enumerate(lines):
        if included := _INCLUDED.match(line):
            callers = [*callers[-20:], Frame(included[1], int(included[2]))]
        elif ":" in line and (match := _LOCATED.match(line)):
            frame = Frame(match["path"], int(match["line"] or match["tsc"] or match["pom"] or match["shell"]))
            following = lines[index + 1 : _end(lines, index)]
            text = match["text"] or " ".join(" ".join(following).split())  # Testify starts on the next line.
            if text.startswith(("required from", "required by", "in expansion of")):
                callers = [*callers[-20:], frame]
            elif text:
                symbols = (after.partition("symbol:")[2].strip() for after in following)
                text = ": ".join([text, *filter(None, symbols)][:2])
                level = {"E": "error: ", "W": "warning: "}[match["maven"][0]] if match["maven"] else ""
                yield _diagnosed(level + text, [frame, *callers], range(index, index + 1 + len(following)))
                callers = callers if text.startswith("note:") else []


def _diagnosed(text: str, frames: Sequence[Frame], lines: range) -> Failure:
    level, code = _LEVEL.match(text), _CODE.search(text)
    kind = (level and (level[2] or level[3])) or (code and (code[1] or code[2]))
    is_lint = bool(code and code[1])
    warning = level[1].lower() != "error" if level else is_lint
    return Failure(text, frames, lines, kind, warning=warning, doubtful=level is None)


def _end(lines: Sequence[str], index: int) -> int:
    for after in range(index + 1, min(index + 1 + _DETAIL, len(lines))):
        line = lines[after]
        if not line or not (line[0] in " \t" or "|" in line[:8]) or _LOCATED.match(line):
            return after
    return min(index + 1 + _DETAIL, len(lines))
