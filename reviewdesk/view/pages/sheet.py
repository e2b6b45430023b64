"""A page of entries with a cursor, of which a window is shown."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

from reviewdesk.view.pages.figures import Entry
from reviewdesk.view.spans import Spans, under


class Sheet:
    def __init__(self, entries: Sequence[Entry], at: int = 0, top: int = 0) -> None:
        starts = accumulate((len(entry.lines) for entry in entries), initial=0)
        self._stops = [(start, entry) for start, entry in zip(starts, entries, strict=False) if entry.name]
        self._lines = [line for entry in entries for line in entry.lines]
        self._at, self._top = at, top
        self.move(0)

    @property
    def entry(self) -> Entry | None:
        return self._stops[self._at][1] if self._stops else None

    @property
    def position(self) -> str:
        return f"{self._at + 1:,} of {len(self._stops):,}" if self._stops else ""

    def holding(self, entries: Sequence[Entry]) -> "Sheet":
        """Other entries, with the cursor in the same place."""
        return Sheet(entries, self._at, self._top)

    def move(self, steps: int) -> None:
        self._at = max(min(self._at + steps, len(self._stops) - 1), 0)

    def turn(self, lines: int) -> None:
        if self._stops:
            self._top += lines
            self.move(self._stop_from(self._stops[self._at][0] + lines) - self._at)

    def point(self, row: int) -> bool:
        """Go to the entry on a row of the window, if there is one."""
        line = self._top + row
        index = self._stop_from(line + 1) - 1
        if hit := index >= 0 and line < self._stops[index][0] + len(self._stops[index][1].lines):
            self._at = index
        return hit

    def window(self, height: int) -> list[Spans]:
        start, entry = self._stops[self._at] if self._stops else (-1, Entry(()))
        # Two lines stay in view above the cursor, where its heading is.
        top = min(max(self._top, start + len(entry.lines) - height), start - 2) if self._at else 0
        self._top = max(min(top, len(self._lines) - height), 0)
        return [
            under([("▶ ", "key"), *line], "chrome") if number == start else [("  ", ""), *line]
            for number, line in enumerate(self._lines[self._top : self._top + height], self._top)
        ]

    def _stop_from(self, line: int) -> int:
        return bisect_left(self._stops, line, key=lambda stop: stop[0])
