"""The code that a thread was opened on, and where it stands now on forges that do not follow it."""

from collections.abc import Callable, Sequence
from functools import cache

from reviewdesk.diff.hunks import Side
from reviewdesk.diff.line_map import LineMap
from reviewdesk.diff.pull_request import Thread
from reviewdesk.diff.repo import lines_of
from reviewdesk.secrets import mask_file


class FilesAtCommits:
    """Files at commits, each fetched once."""

    def __init__(self, content: Callable[[str, str], bytes | None]) -> None:
        self._content = content
        self.lines = cache(self._lines)

    def code(self, thread: Thread, path: str, commit: str) -> str:
        if thread.line is None:
            return ""
        masked = mask_file(path, "\n".join(self.lines(path, commit)), whole=True).split("\n")
        return "\n".join(masked[(thread.start_line or thread.line) - 1 : thread.line])

    def followed(self, thread: Thread, path: str, then: str, now: str) -> Thread:
        """The thread at the lines that its own have become; outdated if one of them was edited."""
        if thread.line is None or then == now:
            return thread
        first, old = thread.start_line or thread.line, self.lines(path, then)
        if thread.line > len(old):
            return outdated(thread)
        found = LineMap(old, self.lines(path, now)).follow(first - 1, thread.line - first + 1)
        if found is None:
            return outdated(thread)
        return thread._replace(
            line=found + 1 + thread.line - first, start_line=thread.start_line and found + 1
        )

    def _lines(self, path: str, commit: str) -> Sequence[str]:
        content = self._content(path, commit)
        return lines_of(content.decode(errors="replace")) if content else ()


def outdated(thread: Thread) -> Thread:
    return thread._replace(line=None, start_line=None, outdated=True)


def side_of_hunk(hunk: str, side: Side) -> list[str]:
    """One side's lines of a comment's hunk, which is cut off after the line that it was made on."""
    other_side = "+" if side == "old" else "-"
    return [line[1:] for line in lines_of(hunk) if not line.startswith((other_side, "@@", "\\"))]


def code_in_hunk(hunk: str, path: str, side: Side, count: int) -> str:
    """The last lines of such a hunk, masked."""
    return "\n".join(mask_file(path, "\n".join(side_of_hunk(hunk, side))).split("\n")[-count:])
