"""One of many, narrowed by typing. Only the lines in view are ever drawn."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.widgets import Input, Static

from reviewdesk.tui.dialogs.base import Dialog
from reviewdesk.tui.theme import styled_lines
from reviewdesk.view.lists import narrowed
from reviewdesk.view.spans import Spans, under

if TYPE_CHECKING:
    from reviewdesk.tui.app import Desk

_FRAME = (6, 6)  # The columns and lines that are not the list's.


class Pick(Dialog[int]):
    def __init__(
        self,
        desk: Desk,
        title: str,
        texts: Sequence[str],
        line: Callable[[int, int], Spans],
        ranked: bool = False,
    ) -> None:
        """`line` takes an index and a width. A list that is `ranked` keeps its order, and gets more room."""
        super().__init__(desk, title)
        self._texts, self._line, self._ranked = texts, line, ranked
        self._left = list(range(len(texts)))
        self._at = self._top = 0

    def body(self) -> ComposeResult:
        yield self.line_input("Type to narrow the list")
        yield self.text([], id="list", classes="spaced")

    def on_mount(self) -> None:
        self._show(self._at)

    def on_resize(self) -> None:
        self._show(self._at)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._left = narrowed(self._texts, event.value, keep_order=self._ranked)
        self._show(0)

    def on_input_submitted(self) -> None:
        if self._left:
            self.dismiss(self._left[self._at])

    def on_key(self, event: events.Key) -> None:
        steps = {"down": 1, "ctrl+n": 1, "tab": 1, "up": -1, "ctrl+p": -1, "shift+tab": -1}
        if step := (steps | {"pagedown": self._height, "pageup": -self._height}).get(event.key):
            event.stop()
            self._show(self._at + step)

    def on_mouse_scroll_down(self) -> None:
        self._show(self._at + 1)

    def on_mouse_scroll_up(self) -> None:
        self._show(self._at - 1)

    def on_click(self, event: events.Click) -> None:
        inside = event.get_content_offset(self.query_one("#list"))
        if inside is not None and self._top + inside.y < len(self._left):
            self.dismiss(self._left[self._top + inside.y])

    @property
    def _height(self) -> int:
        return max(min(self.app.size.height - _FRAME[1], len(self._texts), 40 if self._ranked else 18), 1)

    def _show(self, at: int) -> None:
        width, height = min(self.app.size.width, 150 if self._ranked else 84), self._height
        self._at = max(min(at, len(self._left) - 1), 0)
        self._top = min(max(self._top, self._at - height + 1), self._at)
        lines: list[Spans] = []
        for place, index in enumerate(self._left[self._top : self._top + height], self._top):
            line = self._line(index, width - _FRAME[0])
            lines.append(
                under([("▶ ", "key"), *line], "chrome") if place == self._at else [("  ", ""), *line]
            )
        lines = lines or [[("  Nothing matches.", "muted")]]
        self.query_one("#frame").styles.width = width
        lines += [[(" ", "")]] * (height - len(lines))
        self.query_one("#list", Static).update(styled_lines(lines, self.desk.palette))
        where = f"{self._at + 1:,} of {len(self._left):,}" if self._left else "move"
        self.hint([("↑↓", where), ("enter", "go"), ("esc", "back")])
