"""A page of text to read and scroll."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.widgets import Static

from reviewdesk.tui.dialogs.base import Dialog
from reviewdesk.tui.theme import styled_lines
from reviewdesk.view.spans import Spans

if TYPE_CHECKING:
    from reviewdesk.tui.app import Desk

_FRAME = (4, 4)  # The columns and lines that the border and the hints take.
_WIDEST = 150


class Sheet(Dialog[None]):
    def __init__(self, desk: Desk, title: str, lines: Callable[[int], list[Spans]]) -> None:
        """`lines` takes a width."""
        super().__init__(desk, title)
        self._lines = lines
        self._top = 0

    def body(self) -> ComposeResult:
        yield self.text([], id="sheet")

    def on_mount(self) -> None:
        self._show(self._top)

    def on_resize(self) -> None:
        self._show(self._top)

    def on_key(self, event: events.Key) -> None:
        page = self.app.size.height - _FRAME[1]
        steps = {"down": 1, "up": -1, "half_down": page // 2, "half_up": -page // 2, "page_down": page}
        steps |= {"page_up": -page, "viewed": page, "top": -self._top, "bottom": 10**9}
        action = self.desk.keyboard.action_for(event)
        if action in steps:
            self._show(self._top + steps[action])
        elif action in ("quit", "help", "details", "expand"):
            self.dismiss(None)

    def on_mouse_scroll_down(self) -> None:
        self._show(self._top + 3)

    def on_mouse_scroll_up(self) -> None:
        self._show(self._top - 3)

    def _show(self, top: int) -> None:
        width, height = min(self.app.size.width, _WIDEST), self.app.size.height - _FRAME[1]
        lines = self._lines(width - _FRAME[0])
        self._top = max(min(top, len(lines) - height), 0)
        self.query_one("#frame").styles.width = width
        shown = lines[self._top : self._top + height]
        self.query_one("#sheet", Static).update(styled_lines(shown, self.desk.palette))
        rest = len(lines) - self._top - len(shown)
        scroll = [("↑↓", f"scroll, {rest} more lines below" if rest else "scroll")] * (len(lines) > height)
        self.hint([*scroll, ("esc", "back")])
