"""Which comments are shown, by state, severity and category. The desk behind follows each change."""

from __future__ import annotations

from collections import Counter
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from textual import events
from textual.app import ComposeResult
from textual.widgets import Static

from reviewdesk.core.comment import ADVICE, DEFECTS, SEVERITIES, STATES
from reviewdesk.tui.dialogs.base import Dialog
from reviewdesk.tui.theme import styled_lines
from reviewdesk.view.document import Filter
from reviewdesk.view.spans import Spans, fit

if TYPE_CHECKING:
    from reviewdesk.tui.app import Desk

# A heading, the filter's field, the values, and a width.
_COLUMNS = (
    ("State", "states", STATES, 17),
    ("Severity", "severities", SEVERITIES, 17),
    ("Defects", "categories", DEFECTS, 21),
    ("Advice", "categories", (*ADVICE, None), 21),
)
_STEPS = {
    "down": (0, 1),
    "j": (0, 1),
    "up": (0, -1),
    "k": (0, -1),
    "right": (1, 0),
    "l": (1, 0),
    "tab": (1, 0),
}
_STEPS |= {"left": (-1, 0), "h": (-1, 0)}


class FilterDialog(Dialog[None]):
    def __init__(self, desk: Desk) -> None:
        hints = [
            ("←↑↓→", "move"),
            ("space", "on or off"),
            ("o", "only this"),
            ("r", "reset"),
            ("enter", "done"),
        ]
        super().__init__(desk, "Show comments", hints)
        self._column = self._row = 0

    def body(self) -> ComposeResult:
        yield self.text(self._table(), id="table")

    def on_key(self, event: events.Key) -> None:
        shown = self.desk.page.document.filter
        _, field, values, _ = _COLUMNS[self._column]
        if step := _STEPS.get(event.key):
            self._column = (self._column + step[0]) % len(_COLUMNS)
            self._row = max(min(self._row + step[1], len(_COLUMNS[self._column][2]) - 1), 0)
        elif event.key in ("space", "o"):
            value: Any = frozenset({values[self._row]})
            self._apply(
                shown._replace(**{field: value if event.key == "o" else getattr(shown, field) ^ value})
            )
        elif event.key == "r":
            self._apply(Filter())
        elif event.key in ("enter", "q", "F"):
            self.dismiss(None)
        self.query_one("#table", Static).update(styled_lines(self._table(), self.desk.palette))

    def on_click(self, event: events.Click) -> None:
        if (inside := event.get_content_offset(self.query_one("#table"))) is None:
            return
        columns = [at for at, (*_, width) in enumerate(_COLUMNS) for _ in range(width)]
        if inside.x < len(columns) and 0 < inside.y <= len(_COLUMNS[columns[inside.x]][2]):
            self._column, self._row = columns[inside.x], inside.y - 1
            self.on_key(events.Key("space", " "))

    def _apply(self, shown: Filter) -> None:
        self.desk.page.refilter(shown)
        self.desk.repaint()

    def _table(self) -> list[Spans]:
        document = self.desk.page.document
        counts = Counter(
            value for c in document.comments.values() for value in (c.state, c.severity, c.category)
        )
        columns = []
        for at, (heading, field, values, width) in enumerate(_COLUMNS):
            cells = [fit([(heading, "strong")], width)]
            for row, value in enumerate(values):
                is_on, here = value in getattr(document.filter, field), (at, row) == (self._column, self._row)
                name = (value or "no category", "reverse" if here else "" if is_on else "muted")
                count = (f" {counts[value] or ''}", "muted")
                cells.append(fit([("✓ ", "good") if is_on else ("· ", "muted"), name, count], width))
            columns.append(cells)
        widths = [width for *_, width in _COLUMNS]
        return [
            [span for cell, width in zip(cells, widths, strict=True) for span in cell or fit([], width)]
            for cells in zip_longest(*columns)
        ]
