"""A command's raw output as plain text, and as text that reads the same on every run."""

import re

_ESCAPES = r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[ -/]*+[0-~])"
_UNSTEADY = (
    (r"(?<![\w.])/(?:private/)?(?:tmp|var/tmp|var/folders)/[^\s'\":,)]*", "<temporary file>"),
    (r"\b0x[0-9a-fA-F]{6,}", "0x…"),
    (r"(?<=[\w;])@[0-9a-f]{6,8}\b", "@…"),
    (r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "<id>"),
    (r"\b(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?", "<time>"),
    (r"\bdatetime\(\d{4}(?:, \d+){4,6}", "datetime(…"),
    (r"\b1\d{9}\.\d+", "<time>"),
    (r"(?<![\w.])\d++(?:\.\d++)? ?(?:ms|µs|ns|s|secs?|seconds)\b", "<duration>"),
    (r"(?i)\b(pid|process|lines?)([ =:]{1,2})\d+", r"\1\2…"),
    (r"==\d+==|\(\d+\) (?=panicked)|\b\d+ (?=Segmentation fault|Aborted|Killed)", ""),
    (r"\b(localhost|127\.0\.0\.1):\d{5}\b", r"\1:…"),
    (r"(\.[A-Za-z]{1,5})(?::\d+){1,2}\b", r"\1"),
    (r"([=_-])\1{4,}", r"\1\1\1"),  # Rulers are as wide as the terminal.
)


def as_shown(raw: str) -> str:
    """Without colours, and with only the last state of a line that a progress bar drew over."""
    lines = re.sub(_ESCAPES, "", raw).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)


def steady(text: str, root: str) -> str:
    """A message is part of its comment's id, so it holds no time, address, line number or local folder."""
    text = text.replace(root.rstrip("/") + "/", "") if root.strip("/") else text
    for pattern, replacement in _UNSTEADY:
        text = re.sub(pattern, replacement, text)
    return re.sub(r"/(?:home|Users)/[^/\s]+/", "~/", text)
