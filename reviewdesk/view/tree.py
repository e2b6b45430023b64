"""The files beside the diff, under their folders."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from reviewdesk.view.blocks import changes
from reviewdesk.view.document import Document
from reviewdesk.view.spans import Spans, fit, joined, label, span_width, tail, under


class Tree:
    """It keeps still until the current file would leave it."""

    def __init__(self) -> None:
        self.shown: bool | None = None  # None leaves it to the terminal's width.
        self.numbers: list[int] = []  # The section on each line, for the mouse.
        self._first = 0

    def width(self, columns: int) -> int:
        shown = columns >= 100 if self.shown is None else self.shown and columns >= 60
        return min(columns // 5, 44) + 2 * (columns < 150) if shown else 0

    def window(self, document: Document, current: int, width: int, height: int) -> list[Spans]:
        entries = list(islice(_entries(document, max(self._first, document.first)), height))
        if (current, None) not in entries[: -1 if len(entries) == height else None]:
            self._first = max(current - height // 6, document.first)
            entries = list(islice(_entries(document, self._first), height))
        self.numbers = [number for number, _ in entries]
        lines = [
            _file(document, number, number == current, width) if folder is None else _folder(folder, width)
            for number, folder in entries
        ]
        return lines + [fit([], width)] * (height - len(lines))


def _entries(document: Document, first: int) -> Iterator[tuple[int, str | None]]:
    previous = ""
    for number in range(first, len(document)):
        folder = document.path(number).rpartition("/")[0]
        if folder and folder != previous:
            yield number, folder
        yield number, None
        previous = folder


def _file(document: Document, number: int, current: bool, width: int) -> Spans:
    path, file = document.path(number), document.file(number)
    viewed = bool(file and document.is_viewed(file))
    size = (file.added, file.removed) if file else (0, 0)
    return _named(
        path, size, document.open_counts[path], viewed, path in document.changed_paths, current, width
    )


@lru_cache(maxsize=512)
def _folder(folder: str, width: int) -> Spans:
    return fit([(" " + tail(label(folder) + "/", width - 2), "muted")], width)


@lru_cache(maxsize=512)
def _named(
    path: str, size: tuple[int, int], comments: int, viewed: bool, is_new: bool, current: bool, width: int
) -> Spans:
    folder, _, name = path.rpartition("/")
    marks = [
        [("new", "warn")] * is_new,
        [(f"●{comments}", "open")] * bool(comments),
        [("✓", "good")] * viewed,
    ]
    left = [("▸" if current else " ", "key"), ("  " * bool(folder), "")]
    left.append((label(name) or "Overview", "strong" if current else "muted" if viewed else ""))
    right = joined([*marks, [] if viewed else under(changes(*size), "muted")], (" ", ""))
    if span_width(left + right) + 2 > width:
        right = joined(marks, (" ", ""))
    line = [
        *fit(left, width - span_width(right) - 1 - bool(right)),
        (" " * bool(right), ""),
        *right,
        (" ", ""),
    ]
    return under(line, "chrome") if current else line
