"""Python's tracebacks, and pytest's own ways of showing them."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from reviewdesk.sources.checks.failure import Failure, Frame, class_name

_FILE = re.compile(r'[E\s|]*File "(.+?)", line (\d{1,9})')
_ENTRY = re.compile(r"(\S.*?\.py):(\d{1,9}):(?: in \S+| [\w.]+)?$")
_HEADING = re.compile(r"_+ [^_ ].* _+$|={3,} .* ={3,}$|-{3,} Captured .* -{3,}$")
_SUMMARY = re.compile(r"(?:FAILED|ERROR) (\S+?\.py)(?:::.*?)?(?: - (.+))?$")
_ONE_LINE = re.compile(r"(\S.*?\.py):(\d{1,9}): (.+)")
_CHAINED = ("The above exception was the direct cause", "During handling of the above exception")


def tracebacks(lines: Sequence[str]) -> Iterator[Failure]:
    """Of chained exceptions, the last is the one that nothing handled."""
    frames: list[Frame] = []
    start = indent = 0
    for index, line in enumerate(lines):
        text = line.lstrip(" |")
        if match := _FILE.match(line):
            if not frames:
                start, indent = index, line.index("File")
            frames.append(Frame(match[1], int(match[2])))
        elif frames and text and len(line) - len(text) < max(indent, 1):
            handled = any(after.lstrip(" |").startswith(_CHAINED) for after in lines[index + 1 : index + 4])
            yield Failure(text, frames[::-1], range(start, index + 1), class_name(text), warning=handled)
            frames = []


def pytest_reports(lines: Sequence[str]) -> Iterator[Failure]:
    headings = [index for index, line in enumerate(lines) if line[:1] in "_=-" and _HEADING.match(line)]
    for start, stop in pairwise([*headings, len(lines)]):
        section = range(start, stop)
        if lines[start].startswith("_"):
            yield from _pytest_report(lines, section)
        elif " warnings summary " in lines[start] or " Captured " in lines[start]:
            # A test's own logging is full of "file:line: message" and of handled exceptions.
            yield Failure(lines[start], (), section, warning=True, doubtful=True)
        elif " FAILURES " in lines[start]:  # Under --tb=line nothing else follows.
            for index in section:
                if match := _ONE_LINE.match(lines[index]):
                    yield _raised(match[3], [Frame(match[1], int(match[2]))], range(index, index + 1))


def pytest_summary(lines: Sequence[str]) -> Iterator[Failure]:
    """All that --tb=no leaves. The message is cut to the terminal's width there."""
    for index, line in enumerate(lines):
        if match := _SUMMARY.match(line):
            yield _raised(match[2] or line, [Frame(match[1], None)], range(index, index + 1))


def _pytest_report(lines: Sequence[str], section: range) -> Iterator[Failure]:
    frames: list[Frame] = []
    error: list[str] = []
    for index in section:
        line = lines[index]
        if line.startswith(_CHAINED):
            frames, error = [], []
        elif match := _ENTRY.match(line) or (line.startswith("E ") and _FILE.match(line)):
            frames.append(Frame(match[1], int(match[2])))
        elif line.startswith("E "):
            error.append(line[1:])
    if error:
        # A syntax error comes after its quoted code, which is indented further.
        text = min(error, key=lambda line: len(line) - len(line.lstrip()))
        yield _raised(text.strip(), frames[::-1], section)


def _raised(text: str, frames: Sequence[Frame], lines: range) -> Failure:
    text = f"AssertionError: {text}" if text.startswith("assert ") else text
    return Failure(text, frames, lines, class_name(text))
