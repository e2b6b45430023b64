"""When the page is drawn: once for any number of changes, and never while nothing changes."""

from __future__ import annotations

import asyncio
from itertools import islice
from typing import TYPE_CHECKING

from reviewdesk.background import in_thread
from reviewdesk.tui.screen import Canvas

if TYPE_CHECKING:
    from reviewdesk.tui.app import Desk

_ANSWER_SECONDS = 0.05  # Since the first frame, the terminal has had all of Textual's start to answer in.
_REST_SECONDS = 0.03
_TYPED_AHEAD_SECONDS = 0.01  # Lets waiting keys go first.
_FILES_AHEAD = 30
_LINES_AT_A_TIME = 4


class Frames:
    def __init__(self, desk: Desk) -> None:
        self.canvas = Canvas(desk)
        self._desk = desk
        self._due: asyncio.TimerHandle | None = None
        self._resting: asyncio.TimerHandle | None = None
        self._colouring: asyncio.Task[None] | None = None

    def begin(self) -> None:
        asyncio.get_running_loop().call_later(_ANSWER_SECONDS, self._settle_on_a_background)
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

    def draw(self) -> None:
        desk, page = self._desk, self._desk.page
        for timer in (self._due, self._resting):
            if timer:
                timer.cancel()
        self._due = None
        if not desk.is_running:
            return
        if desk.session and (review := desk.session.review):
            page.status.problems, page.status.usage = review.problems, review.usage
            page.status.skipped, page.document.fixed = review.skipped, review.fixer.applied
        if desk.terminal and desk.is_reading:
            desk.terminal.show(page.frame(), page.size[0])
        else:
            self.hand_to_textual()
        if page.status.wait:
            self.request(1)
        if desk.session:
            desk.session.save_soon()
            desk.session.follow_index()
        self._colour()
        self._resting = asyncio.get_running_loop().call_later(_REST_SECONDS, self._work_ahead)

    def hand_to_textual(self) -> None:
        self.canvas.show(self._desk.page.frame())

    def _work_ahead(self) -> None:
        """A few lines at a time, so that a key never waits. The next frame ends it."""

        def some() -> None:
            # Whatever changes the document asks for a frame, so these lines would be of the past.
            if self._due is None and list(islice(lines, _LINES_AT_A_TIME)):
                self._resting = asyncio.get_running_loop().call_later(0, some)

        reader = self._desk.page.reader
        for number in range(reader.top.section, min(reader.top.section + _FILES_AHEAD, len(reader.document))):
            reader.brush.syntax.want(reader.document.path(number))
        self._colour()
        lines = reader.drawing_ahead()
        some()

    def _colour(self) -> None:
        async def load() -> None:
            await asyncio.sleep(_TYPED_AHEAD_SECONDS)
            while syntax.wanted:
                await in_thread(syntax.load_wanted)
            reader = self._desk.page.reader
            reader.repaint(reader.brush)
            self.request(0)

        syntax = self._desk.page.reader.brush.syntax
        if syntax.wanted and (self._colouring is None or self._colouring.done()):
            self._colouring = self._desk.start(load())

    def _settle_on_a_background(self) -> None:
        terminal = self._desk.terminal
        if terminal and terminal.palette.background is None:
            terminal.palette = terminal.palette.on(None)
            self.request(0)
