"""Refusing a diff that is too large, before any time or memory is spent on it."""

from reviewdesk import limits
from reviewdesk.errors import BadInput

MOST_LINES = 4_000_000
MOST_HUNKS = 500_000
MOST_FILES = 100_000


class SizeCounter:
    """The running totals of one diff."""

    def __init__(self) -> None:
        self._bytes = self._lines = self._hunks = self._files = 0

    def add_text(self, data: bytes) -> None:
        self._bytes += len(data)
        check_size(self._bytes)
        if has_long_line(data):
            raise too_large(f"{limits.LINE_BYTES // limits.MB} MB for one line")
        self._lines += data.count(b"\n")
        if self._lines > MOST_LINES:
            raise too_large(f"{MOST_LINES:,} lines")

    def add_hunk(self) -> None:
        self._hunks += 1
        if self._hunks > MOST_HUNKS:
            raise too_large(f"{MOST_HUNKS:,} hunks")

    def add_files(self, count: int) -> None:
        self._files += count
        if self._files > MOST_FILES:
            raise too_large(f"{MOST_FILES:,} files")


def check_size(size: int) -> None:
    if size > limits.DIFF_BYTES:
        raise too_large(f"{limits.DIFF_BYTES // limits.MB} MB")


def too_large(limit: str) -> BadInput:
    return BadInput(f"The diff is too large: the limit is {limit}. Review it in smaller parts.")


def has_long_line(data: bytes) -> bool:
    at = 0
    while len(data) - at > limits.LINE_BYTES:
        if not (at := data.rfind(b"\n", at, at + limits.LINE_BYTES + 1) + 1):
            return True
    return False
