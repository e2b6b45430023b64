"""The desk's page as a Textual screen: what dialogs stand on, and where the mouse lands."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget

from reviewdesk.tui.theme import strip_of
from reviewdesk.view.rows import Gap, Notice, RowPosition
from reviewdesk.view.spans import Spans

if TYPE_CHECKING:
    from reviewdesk.tui.app import Desk

_WHEEL_LINES = 3


class Canvas(Widget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._frame: list[Spans] = []
        self._pressed: RowPosition | None = None

    def show(self, frame: list[Spans]) -> None:
        if frame != self._frame:
            self._frame = frame
            self.refresh()

    def render_line(self, y: int) -> Strip:
        if y >= len(self._frame):
            return Strip.blank(self.size.width)
        return strip_of(self._frame[y], self._desk.palette)

    def on_mouse_scroll_down(self) -> None:
        self._wheel(_WHEEL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self._wheel(-_WHEEL_LINES)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        page, y = self._desk.page, event.y - 1
        reader, self._pressed = page.reader, self._spot(event)
        if page.overlay:
            page.overlay = self._pressed = None
        elif self._pressed:
            reader.cursor, reader.anchor = self._pressed, None
        elif event.x < page.pane_left and 0 <= y < len(page.tree.numbers):
            reader.anchor = None
            reader.go(RowPosition(page.tree.numbers[y]), at_top=True)
        self._desk.repaint()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        reader, spot = self._desk.page.reader, self._spot(event)
        if event.button and self._pressed and spot and spot.section == self._pressed.section:
            reader.cursor, reader.anchor = spot, self._pressed if spot != self._pressed else None
            self._desk.repaint()

    def on_click(self, event: events.Click) -> None:
        reader = self._desk.page.reader
        row = reader.row
        unfolds = isinstance(row, Gap) or (isinstance(row, Notice) and "expand" in dict(row.hints))
        if self._pressed and not reader.anchor and (unfolds or event.chain == 2):
            self._desk.keyboard.run("expand")

    def _spot(self, event: events.MouseEvent) -> RowPosition | None:
        page, y = self._desk.page, event.y - 1
        if event.x < page.pane_left or not 0 <= y < page.reader.height:
            return None
        return page.reader.spot_at(
            y or min(page.reader.top.at + page.reader.top.block, 1), event.x - page.pane_left
        )

    def _wheel(self, lines: int) -> None:
        if overlay := self._desk.page.overlay:
            overlay.sheet.scroll(lines)
        else:
            self._desk.page.reader.scroll(lines, carry_cursor=False)
        self._desk.repaint()


class DeskScreen(Screen[None], inherit_bindings=False):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas

    def compose(self) -> ComposeResult:
        yield self._canvas
