"""The frame around the pages: their tabs, the counts, one list, its details and a search line."""

from __future__ import annotations

import asyncio
from itertools import accumulate
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.events import Click, Key
from textual.widgets import Input

from reviewdesk.background import in_thread
from reviewdesk.errors import DeskError
from reviewdesk.tui.dialogs.base import Dialog
from reviewdesk.tui.dialogs.pane import Pane
from reviewdesk.tui.memory.page import MOST_ITEMS, MemoryTab, TabCommand
from reviewdesk.tui.memory.recall import AskPage, NotesPage, PromptPage
from reviewdesk.tui.memory.records import FixesPage, HistoryPage
from reviewdesk.tui.memory.rules import RulesPage
from reviewdesk.tui.theme import styled_lines
from reviewdesk.view.pages.memory_rows import totals_line
from reviewdesk.view.scroll_list import ListItem
from reviewdesk.view.spans import Spans, joined, label, paragraphs, span_width, spread

if TYPE_CHECKING:
    from reviewdesk.review.session import Review
    from reviewdesk.tui.app import Desk

_PAGES = (RulesPage, NotesPage, PromptPage, HistoryPage, FixesPage, AskPage)
_FRAME = 4  # The border and the padding.
_WIDEST = 120
_PATIENCE = 0.3  # Seconds before a page says that it is still waiting.


class MemoryScreen(Dialog[None]):
    CSS_PATH = "screen.tcss"
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab,right", "turn(1)"),
        Binding("shift+tab,left", "turn(-1)"),
        *(Binding(str(number + 1), f"open({number})") for number in range(len(_PAGES))),
        Binding("space", "page_down"),
        Binding("slash", "search"),
        Binding("m", "leave"),
    ]
    pane: Pane[int]

    def __init__(self, desk: Desk, review: Review) -> None:
        super().__init__(desk, f"Memory of {review.target.team}", whole_screen=True)
        self._review = review
        self._pages: list[MemoryTab[Any]] = [page(desk, review) for page in _PAGES]
        self._page = self._pages[0]
        self._totals: Spans = []
        self._head = self.text([], id="head")
        self._search = self.line_input("Search")
        self._search.display = False
        self._searched = asyncio.Event()
        self._searched.set()
        self._loaded = False
        self.pane = Pane(desk.palette, self._items)
        self._details: Pane[None] = Pane(desk.palette, self._details_of_chosen).add_class("-below")

    def body(self) -> ComposeResult:
        yield from (self._head, self._search, self.pane, self._details)

    def on_mount(self) -> None:
        self.action_open(0)

    def on_resize(self) -> None:
        self._draw_head()

    def on_key(self, event: Key) -> None:
        command = next((command for command in self._page.commands() if command.key == event.key), None)
        if command and not self._search.has_focus:
            event.stop().prevent_default()
            self.run_worker(self._obey(command))

    def on_click(self, event: Click) -> None:
        if event.widget is self._head and (spot := event.get_content_offset(self._head)) and spot.y == 0:
            ends = accumulate(span_width(tab) + 1 for tab in self._tabs())
            self.action_open(min(sum(end <= spot.x for end in ends), len(self._pages) - 1))

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.value != self._page.query:
            self._page.query, self._page.index = event.value, 0
            self._searched.clear()
            self._reload()

    def on_input_submitted(self) -> None:
        self._search.display = bool(self._page.query)
        self.set_focus(None)

    def moved(self) -> None:
        super().moved()
        if (index := self.pane.sheet.value) is not None:
            self._page.index = index
        self._details.sheet.top = 0
        self._details.lay_out()

    def action_open(self, number: int) -> None:
        page = self._page = self._pages[number]
        self._search.value, self._search.display = page.query, bool(page.query)
        self.set_focus(None)
        moving = [("↑↓", "scroll")] if page.layout == "text" else [("/", "search")]
        self.hint(
            [
                ("tab", "next page"),
                *moving,
                *((command.key, command.hint) for command in page.commands()),
                ("esc", "back"),
            ]
        )
        self._loaded = False
        self.pane.sheet.top = 0
        self._draw()
        self._reload()

    def action_turn(self, step: int) -> None:
        self.action_open((self._pages.index(self._page) + step) % len(self._pages))

    def action_page_down(self) -> None:
        self.move("page_down")

    def action_search(self) -> None:
        if self._page.layout == "text":
            self.say("Only the lists can be searched.")
        else:
            self._search.display = True
            self.set_focus(self._search)

    def action_leave(self) -> None:
        if self._search.display:
            self._search.value, self._search.display = "", False
            self.set_focus(None)
        else:
            super().action_leave()

    async def _obey(self, command: TabCommand) -> None:
        page = self._page
        await self._searched.wait()  # A key that was typed ahead means what the search finds.
        try:
            if page is self._page:
                self._reload(await command.run())
        except DeskError as error:
            self.say(str(error))

    def _reload(self, news: str = "") -> None:
        self.run_worker(self._load(self._page, news), group="load", exclusive=True)

    async def _load(self, page: MemoryTab[Any], news: str) -> None:
        waiting = self.set_timer(_PATIENCE, lambda: self.say("Asking the team's memory…", "muted"))
        try:
            self._totals = totals_line(await in_thread(self._review.log.totals))
            page.items = await page.load()
        except DeskError as error:
            if not self._searched.is_set():  # The list on the screen is not the one that was asked for.
                page.items = ()
                self._searched.set()
                self._draw()
            self.say(str(error), "bad")
            return
        finally:
            waiting.stop()
        page.index = max(0, min(page.index, len(page.items) - 1))
        self._loaded = True
        self._searched.set()
        if page.layout == "text":
            self.pane.sheet.top = 0
        self._draw()
        if news:
            self.say(news, "good")
        elif len(page.items) == MOST_ITEMS:
            self.say(f"These are the first {MOST_ITEMS}. Search to find the others.", "muted")
        else:
            self.say("")

    def _tabs(self) -> list[Spans]:
        return [
            [(f" {number} {page.title} ", "reverse strong" if page is self._page else "muted")]
            for number, page in enumerate(self._pages, 1)
        ]

    def _draw(self) -> None:
        self._draw_head()
        self._details.display = self._page.layout == "split" and bool(self._page.items)
        self.pane.lay_out()
        self.pane.sheet.go(self._page.index)
        self.moved()

    def _draw_head(self) -> None:
        memory, width = self._review.memory, max(self.app.size.width - _FRAME, 20)
        where = memory.trouble or (f"shared through {memory.address}" if memory.address else "kept locally")
        status = spread(
            self._totals, [(label(where)[: width // 2], "warn" if memory.trouble else "muted")], width
        )
        self._head.update(styled_lines([joined(self._tabs(), (" ", "")), [], status], self.desk.palette))

    def _items(self, width: int) -> list[ListItem[int]]:
        page = self._page
        if not page.items:
            nothing = "Nothing has all of these words. Esc ends the search." if page.query else page.empty()
            return [ListItem(paragraphs(nothing, width, "muted"))] if self._loaded else []
        if page.layout == "text":
            return [ListItem(page.details(page.chosen, width))]
        width = width if page.layout == "split" else min(width, _WIDEST)
        return [ListItem(page.rows(item, width), index) for index, item in enumerate(page.items)]

    def _details_of_chosen(self, width: int) -> list[ListItem[None]]:
        page = self._page
        return (
            [ListItem(page.details(page.chosen, min(width, _WIDEST)))]
            if page.layout == "split" and page.items
            else []
        )
