"""Opening the desk: the first frame at once, and Textual while the reader is already looking at it."""

from __future__ import annotations

import gc
import os
import signal
import sys
from typing import TYPE_CHECKING

from reviewdesk.tui.keys import Keymap
from reviewdesk.tui.opening import Opening, empty_document
from reviewdesk.tui.terminal import Terminal
from reviewdesk.view.page import DeskPage
from reviewdesk.view.palette import Palette
from reviewdesk.view.sections import ViewOptions

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable, Sequence

    from reviewdesk.app import App
    from reviewdesk.config import Config
    from reviewdesk.tui.app import Desk
    from reviewdesk.view.status import TourStep


class Launch:
    """All that can go wrong with the user's input does so here, before the terminal is touched."""

    def __init__(
        self,
        workbench: App,
        config: Config,
        opening: Opening | None,
        tour: Sequence[TourStep] = (),
        start: str | None = None,
    ) -> None:
        self.workbench, self.opening, self.start = workbench, opening, start
        self.keymap = Keymap(config.keys)
        self.palette = Palette.detect(os.environ, config.desk.theme)
        self._look = ViewOptions(split=config.desk.split)
        self.page = DeskPage(empty_document(self._look), self.keymap.labels, (80, 24))
        self.page.status.tour = tour

    def lay_out(self, size: tuple[int, int]) -> None:
        self.page.size = size
        if self.opening:
            self.page.open(self.opening.document(self._look), self.opening.reading.place)

    def run(self, afterwards: Callable[[], Awaitable[None]]) -> Desk:
        terminal = Terminal(self.palette)
        for number in (signal.SIGHUP, signal.SIGTERM):
            signal.signal(number, lambda number, _: sys.exit(128 + number))
        self.lay_out(terminal.size())
        frame = self.page.frame()
        try:
            terminal.enter()
            terminal.show(frame, self.page.size[0])
            return self._hand_over(terminal, afterwards)
        finally:
            terminal.leave()

    def _hand_over(self, terminal: Terminal, afterwards: Callable[[], Awaitable[None]]) -> Desk:
        import asyncio

        from reviewdesk.background import share_one_heap
        from reviewdesk.tui.app import Desk

        async def run() -> Desk:
            desk = Desk(self, terminal)
            gc.freeze()
            gc.enable()
            try:
                await desk.run_async()
            finally:
                await desk.close()
                await afterwards()
            return desk

        share_one_heap()
        sys.setswitchinterval(0.001)  # A key must not wait long for a busy source's thread.
        desk = asyncio.run(run())
        if desk.failure:
            raise desk.failure
        return desk
