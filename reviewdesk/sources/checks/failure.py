"""One error in a command's output."""

from collections.abc import Sequence
from typing import NamedTuple

_EXCERPT = 40  # Lines.


class Frame(NamedTuple):
    path: str  # As the tool wrote it: absolute, relative to somewhere, or a bare name.
    line: int | None
    package: str | None = None  # A JVM frame names its package in place of a folder.
    within: str = ""  # The import path of the Go package whose test named the file.


class Failure(NamedTuple):
    text: str
    frames: Sequence[Frame]  # Deepest first.
    lines: range  # Its part of the output.
    kind: str | None = None  # The exception's class, or the tool's code for the error.
    warning: bool = False
    doubtful: bool = False  # Any output may look like this. It counts only if its file is the user's.
    excerpt: str = ""

    def quoting(self, output: Sequence[str]) -> "Failure":
        lines = list(output[self.lines.start : self.lines.stop])
        if len(lines) > _EXCERPT:
            lines[_EXCERPT // 2 : -_EXCERPT // 2] = ["..."]
        return self._replace(excerpt="\n".join(lines))


def class_name(text: str) -> str | None:
    """The "IOException" of "java.io.IOException: closed"."""
    name = text.partition(":")[0].partition(" [")[0].rpartition(".")[2].rpartition("$")[2]
    return name if name.isidentifier() and name[0].isupper() else None
