"""Parsing stack traces and test reports: Python, pytest, the JVM, node, Go, Rust and the sanitizers."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from urllib.parse import unquote

from reviewdesk.sources.checks.diagnostics import ParsedError, StackFrame, class_name

_AT = re.compile(r"\s+at \S|\s+\.\.\. \d+ (?:more|common)")
_JVM_FRAME = re.compile(r"\s+at (?:\S*/)?([^\s(/]+)\(([^():]+):(\d{1,9})\)")
_SCRIPT_PLACE = re.compile(r"(.+?):(\d{1,9})(?::\d+)?\)?(?: \{)?$")
_THROWN = re.compile(
    r'\s*(?:Exception in thread "[^"]*" |Caused by: |Uncaught |=> |\[cause\]: )?'
    r"((?:[\w$]++\.)*+(?=[\w$]*?(?:Error|Exception|Failure|Throwable))[\w$]++(?: \[\w+\])?(?::.*)?)$"
)
_GO_FRAME = re.compile(r"\t(.+\.go):(\d{1,9})(?: \+0x\w+.*)?$")
_RUST_PANIC = re.compile(r"thread '.*?' (?:\(\d+\) )?panicked at (?:'(.*)', )?(.+?):(\d{1,9}):\d+:?$")
_RUST_FRAME = re.compile(r"\s+at (.+?):(\d{1,9})(?::\d+)?$")
_SANITIZER = re.compile(r"==\d+== ?ERROR: (\w+Sanitizer): (.+?)(?: on (?:unknown )?address.*| on 0x.*)?$")
_NATIVE_FRAME = re.compile(r"\s+#\d+ 0x\w+ in .* (\S+?):(\d{1,9})(?::\d+)?$")
_REPORT_LINES = 200  # Lines in which a report's stack is looked for.
_MESSAGE_LINES = 30

_FILE = re.compile(r'[E\s|]*File "(.+?)", line (\d{1,9})')
_ENTRY = re.compile(r"(\S.*?\.py):(\d{1,9}):(?: in \S+| [\w.]+)?$")
_HEADING = re.compile(r"_+ [^_ ].* _+$|={3,} .* ={3,}$|-{3,} Captured .* -{3,}$")
_SUMMARY = re.compile(r"(?:FAILED|ERROR) (\S+?\.py)(?:::.*?)?(?: - (.+))?$")
_ONE_LINE = re.compile(r"(\S.*?\.py):(\d{1,9}): (.+)")
_CHAINED = ("The above exception was the direct cause", "During handling of the above exception")


def exceptions(lines: Sequence[str]) -> Iterator[ParsedError]:
    """Java's and JavaScript's: a message, then lines that begin with "at"."""
    pending: ParsedError | None = None
    floor = 0
    for in_stack, group in groupby(range(len(lines)), lambda index: bool(_AT.match(lines[index]))):
        block = list(group)
        if not in_stack:
            continue
        heads = range(block[0] - 1, max(floor, block[0] - _MESSAGE_LINES) - 1, -1)
        thrown = next(((index, match[1]) for index in heads if (match := _THROWN.match(lines[index]))), None)
        frames = [frame for index in block if (frame := _frame(lines[index]))]
        if thrown is None and frames and frames[0].package is not None and heads:
            thrown = heads[0], lines[heads[0]].partition('" ')[2] or lines[heads[0]].strip()
        if thrown:
            head, text = thrown
            start, marked = _marked_line(lines, head, floor)
            frames = [*marked, *frames] if text.startswith("SyntaxError") else [*frames, *marked]
            if pending and lines[head].lstrip().startswith("Caused by: "):  # Report the root cause.
                start, frames = pending.lines.start, [*frames, *pending.frames[:_REPORT_LINES]]
            elif pending:
                yield pending
            pending = ParsedError(text, frames, range(start, block[-1] + 1), class_name(text))
        floor = block[-1] + 1
    if pending:
        yield pending


def go_panics(lines: Sequence[str]) -> Iterator[ParsedError]:
    for part in _reports(lines, ("panic: ", "fatal error: ")):
        frames, stop = _stack(lines, part, _GO_FRAME)
        if frames:
            yield ParsedError(
                lines[part.start].partition(" [recovered")[0], frames, range(part.start, stop), "panic"
            )


def rust_panics(lines: Sequence[str]) -> Iterator[ParsedError]:
    for part in _reports(lines, ("thread '",)):
        if match := _RUST_PANIC.match(lines[part.start]):
            said = [] if match[1] else list(lines[part.start + 1 : part.stop][:3])
            said[1:] = [line.strip() for line in said[1:] if line.lstrip().startswith(("left:", "right:"))]
            frames, stop = _stack(lines, part, _RUST_FRAME)
            yield ParsedError(
                f"panic: {match[1] or ', '.join(said)}",
                [StackFrame(match[2], int(match[3])), *frames],
                range(part.start, max(stop, part.start + 1 + len(said))),
                "panic",
            )


def sanitizer_reports(lines: Sequence[str]) -> Iterator[ParsedError]:
    for part in _reports(lines, ("==",)):
        if match := _SANITIZER.match(lines[part.start]):
            frames, stop = _stack(lines, part, _NATIVE_FRAME)
            yield ParsedError(
                f"{match[1]}: {match[2]}", frames, range(part.start, stop), match[2].replace(" ", "-")
            )


def tap_failures(lines: Sequence[str]) -> Iterator[ParsedError]:
    """What `node --test` writes to a pipe."""
    for part in _reports(lines, ("not ok ",), indented=True):
        block = [line.strip() for line in lines[part.start : part.stop]]
        block = block[: block.index("...") + 1] if "..." in block else []
        fields = {line.partition(":")[0]: at for at, line in enumerate(block)}
        if "error" not in fields or "stack" not in fields:
            continue
        said = block[fields["error"] : fields.get("code", fields["stack"])]
        text = " ".join(filter(None, said)).removeprefix("error:").strip("|-' ")
        kind = block[fields["name"]].removeprefix("name:").strip("' ") if "name" in fields else "Error"
        frames = [frame for line in block[fields["stack"] + 1 :] if (frame := _frame(f" at {line}"))]
        yield ParsedError(
            f"{kind}: {text}", frames, range(part.start, part.start + len(block)), class_name(kind)
        )


def _reports(lines: Sequence[str], openings: tuple[str, ...], indented: bool = False) -> Iterator[range]:
    starts = [
        at for at, line in enumerate(lines) if (line.lstrip() if indented else line).startswith(openings)
    ]
    for start, following in zip(starts, [*starts[1:], len(lines)], strict=False):
        yield range(start, min(following, start + _REPORT_LINES))


def _stack(lines: Sequence[str], part: range, pattern: re.Pattern[str]) -> tuple[list[StackFrame], int]:
    """The first stack in a report, and where it ends. Later ones belong to other threads."""
    frames, stop = [], part.start + 1
    for index in part:
        if match := pattern.match(lines[index]):
            frames.append(StackFrame(match[1], int(match[2])))
            stop = index + 1
        elif frames and not lines[index]:
            break
    return frames, stop


def _frame(line: str) -> StackFrame | None:
    if match := _JVM_FRAME.match(line):
        return StackFrame(match[2], int(match[3]), package=".".join(match[1].split(".")[:-2]))
    place = line.strip().removeprefix("at ").removeprefix("async ")
    return _script_frame(place.partition(" (")[2] or place)


def _script_frame(place: str) -> StackFrame | None:
    match = _SCRIPT_PLACE.match(place)
    if match is None:
        return None
    path = unquote(match[1].removeprefix("file://")) if match[1].startswith("file://") else match[1]
    return StackFrame(path, int(match[2]))


def _marked_line(lines: Sequence[str], head: int, floor: int) -> tuple[int, list[StackFrame]]:
    """Node puts the place, its code and a caret above the message. A syntax error has no other."""
    for index in range(head - 3, max(floor, head - 5) - 1, -1):
        if (frame := _script_frame(lines[index])) and not lines[index + 2].strip(" \t^"):
            return index, [frame]
    return head, []


def tracebacks(lines: Sequence[str]) -> Iterator[ParsedError]:
    """Of chained exceptions, the last is the one that nothing handled."""
    frames: list[StackFrame] = []
    start = indent = 0
    for index, line in enumerate(lines):
        text = line.lstrip(" |")
        if match := _FILE.match(line):
            if not frames:
                start, indent = index, line.index("File")
            frames.append(StackFrame(match[1], int(match[2])))
        elif frames and text and len(line) - len(text) < max(indent, 1):
            handled = any(after.lstrip(" |").startswith(_CHAINED) for after in lines[index + 1 : index + 4])
            yield ParsedError(text, frames[::-1], range(start, index + 1), class_name(text), warning=handled)
            frames = []


def pytest_reports(lines: Sequence[str]) -> Iterator[ParsedError]:
    headings = [index for index, line in enumerate(lines) if line[:1] in "_=-" and _HEADING.match(line)]
    for start, stop in pairwise([*headings, len(lines)]):
        section = range(start, stop)
        if lines[start].startswith("_"):
            yield from _pytest_report(lines, section)
        elif " warnings summary " in lines[start] or " Captured " in lines[start]:
            # A test's own logging is full of "file:line: message" and of handled exceptions.
            yield ParsedError(lines[start], (), section, warning=True, doubtful=True)
        elif " FAILURES " in lines[start]:  # Under --tb=line nothing else follows.
            for index in section:
                if match := _ONE_LINE.match(lines[index]):
                    yield _raised(match[3], [StackFrame(match[1], int(match[2]))], range(index, index + 1))


def pytest_summary(lines: Sequence[str]) -> Iterator[ParsedError]:
    """All that --tb=no leaves. The message is cut to the terminal's width there."""
    for index, line in enumerate(lines):
        if match := _SUMMARY.match(line):
            yield _raised(match[2] or line, [StackFrame(match[1], None)], range(index, index + 1))


def _pytest_report(lines: Sequence[str], section: range) -> Iterator[ParsedError]:
    frames: list[StackFrame] = []
    error: list[str] = []
    for index in section:
        line = lines[index]
        if line.startswith(_CHAINED):
            frames, error = [], []
        elif match := _ENTRY.match(line) or (line.startswith("E ") and _FILE.match(line)):
            frames.append(StackFrame(match[1], int(match[2])))
        elif line.startswith("E "):
            error.append(line[1:])
    if error:
        # A syntax error comes after its quoted code, which is indented further.
        text = min(error, key=lambda line: len(line) - len(line.lstrip()))
        yield _raised(text.strip(), frames[::-1], section)


def _raised(text: str, frames: Sequence[StackFrame], lines: range) -> ParsedError:
    text = f"AssertionError: {text}" if text.startswith("assert ") else text
    return ParsedError(text, frames, lines, class_name(text))
