"""Putting the page on the screen: one frame for any number of changes, and none while nothing changes."""

import asyncio
from collections.abc import Callable
from itertools import islice

from textual import events
from textual.app import ComposeResult
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget

from reviewdesk.background import in_thread
from reviewdesk.tui.driver import TerminalApp
from reviewdesk.tui.theme import strip_of
from reviewdesk.view.page import DeskPage
from reviewdesk.view.rows import Gap, Notice, RowPosition
from reviewdesk.view.spans import Spans

_ANSWER_SECONDS = 0.05  # Since the first frame, the terminal has had all of Textual's start to answer in.
_IDLE_SECONDS = 0.03
_LEXER_DELAY_SECONDS = 0.01  # Loading a lexer would slow down the keys that were typed ahead.
_FILES_AHEAD = 30
_LINES_AT_A_TIME = 4
_WHEEL_LINES = 3


class Canvas(Widget):
    """The page as a widget: it is drawn behind dialogs, and takes the mouse."""

    def __init__(
        self, window: TerminalApp, page: DeskPage, repaint: Callable[[], None], press: Callable[[str], None]
    ) -> None:
        super().__init__()
        self._window, self._page, self._repaint, self._press = window, page, repaint, press
        self._frame: list[Spans] = []
        self._pressed: RowPosition | None = None

    def show(self, frame: list[Spans]) -> None:
        if frame != self._frame:
            self._frame = frame
            self.refresh()

    def render_line(self, y: int) -> Strip:
        if y >= len(self._frame):
            return Strip.blank(self.size.width)
        return strip_of(self._frame[y], self._window.palette)

    def on_mouse_scroll_down(self) -> None:
        self._wheel(_WHEEL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self._wheel(-_WHEEL_LINES)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        page, y = self._page, event.y - 1
        viewport, self._pressed = page.viewport, self._position_of(event)
        if page.overlay:
            page.overlay = self._pressed = None
        elif self._pressed:
            viewport.cursor, viewport.anchor = self._pressed, None
        elif event.x < page.pane_left and 0 <= y < len(page.tree.numbers):
            viewport.anchor = None
            # A key may have brought a shorter view since the tree was drawn.
            viewport.go(RowPosition(min(page.tree.numbers[y], len(viewport.document) - 1)), at_top=True)
        self._repaint()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        viewport, position = self._page.viewport, self._position_of(event)
        if event.button and self._pressed and position and position.section == self._pressed.section:
            viewport.cursor, viewport.anchor = position, self._pressed if position != self._pressed else None
            self._repaint()

    def on_click(self, event: events.Click) -> None:
        viewport = self._page.viewport
        row = viewport.row
        unfolds = isinstance(row, Gap) or (isinstance(row, Notice) and "expand" in dict(row.hints))
        if self._pressed and not viewport.anchor and (unfolds or event.chain == 2):
            self._press("expand")

    def _position_of(self, event: events.MouseEvent) -> RowPosition | None:
        page, y = self._page, event.y - 1
        if event.x < page.pane_left or not 0 <= y < page.viewport.height:
            return None
        return page.viewport.position_at(
            y or min(page.viewport.top.at + page.viewport.top.block, 1), event.x - page.pane_left
        )

    def _wheel(self, lines: int) -> None:
        if overlay := self._page.overlay:
            overlay.scroller.scroll(lines)
        else:
            self._page.viewport.scroll(lines, carry_cursor=False)
        self._repaint()


class CanvasScreen(Screen[None], inherit_bindings=False):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas

    def compose(self) -> ComposeResult:
        yield self._canvas


class Frames:
    def __init__(
        self, window: TerminalApp, page: DeskPage, canvas: Canvas, before_frame: Callable[[], None]
    ) -> None:
        self.canvas = canvas
        self._window, self._page, self._before_frame = window, page, before_frame
        self._due: asyncio.TimerHandle | None = None
        self._idle: asyncio.TimerHandle | None = None
        self._drawn = asyncio.Event()
        self._loading_lexers: asyncio.Task[None] | None = None

    def begin(self) -> None:
        asyncio.get_running_loop().call_later(_ANSWER_SECONDS, self._guess_background)
        self.request(0)

    def request(self, delay: float) -> None:
        loop = asyncio.get_running_loop()
        if self._due is None or self._due.when() > loop.time() + delay:
            if self._due:
                self._due.cancel()
            self._due = loop.call_later(delay, self.draw)

    def catch_up(self) -> None:
        """Draw now what is waiting to be drawn."""
        if self._due:
            self.draw()

    async def next_frame(self) -> None:
        self._drawn.clear()
        self.request(0)
        await self._drawn.wait()

    def draw(self) -> None:
        window, page = self._window, self._page
        for timer in (self._due, self._idle):
            if timer:
                timer.cancel()
        self._due = None
        self._drawn.set()
        if not window.is_running:
            return
        self._before_frame()
        if window.terminal and window.shows_page:
            window.terminal.show(page.frame(), page.size[0])
        else:
            self.hand_to_textual()
        if page.status.wait:  # The footer counts down.
            self.request(1)
        self._load_lexers()
        self._idle = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._draw_ahead)

    def hand_to_textual(self) -> None:
        self.canvas.show(self._page.frame())

    def _draw_ahead(self) -> None:
        """A few lines at a time, so that a key never waits. The next frame ends it."""

        def some() -> None:
            # Whatever changes the document asks for a frame, and then these lines would be out of date.
            if self._due is None and list(islice(lines, _LINES_AT_A_TIME)):
                self._idle = asyncio.get_running_loop().call_later(0, some)

        viewport = self._page.viewport
        first = viewport.top.section
        for number in range(first, min(first + _FILES_AHEAD, len(viewport.document))):
            viewport.drawing.syntax.want(viewport.document.path(number))
        self._load_lexers()
        lines = viewport.drawing_ahead()
        some()

    def _load_lexers(self) -> None:
        async def load() -> None:
            await asyncio.sleep(_LEXER_DELAY_SECONDS)
            while syntax.wanted:
                await in_thread(syntax.load_wanted)
            viewport = self._page.viewport
            viewport.repaint(viewport.drawing)
            self.request(0)

        syntax = self._page.viewport.drawing.syntax
        if syntax.wanted and (self._loading_lexers is None or self._loading_lexers.done()):
            self._loading_lexers = self._window.start(load())

    def _guess_background(self) -> None:
        terminal = self._window.terminal
        if terminal and terminal.palette.background is None:
            terminal.palette = terminal.palette.on(None)
            self.request(0)
