"""The frame around the pages: their tabs, the counts, one list, its details and a search line."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import accumulate
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.events import Click, Key
from textual.widgets import Input, Static

from reviewdesk.background import in_thread
from reviewdesk.core.errors import DeskError
from reviewdesk.tui.dialogs.base import Dialog
from reviewdesk.tui.dialogs.menu import Menu
from reviewdesk.tui.memory.page import MOST_ITEMS, Command, Page
from reviewdesk.tui.memory.recall import AskPage, NotesPage, PromptPage
from reviewdesk.tui.memory.records import FixesPage, HistoryPage
from reviewdesk.tui.memory.rules import RulesPage
from reviewdesk.tui.theme import styled_lines
from reviewdesk.view.pages.memory import totals_line
from reviewdesk.view.spans import Spans, joined, label, paragraphs, span_width, spread

if TYPE_CHECKING:
    from reviewdesk.services.review import Review
    from reviewdesk.tui.app import Desk

_PAGES = (RulesPage, NotesPage, PromptPage, HistoryPage, FixesPage, AskPage)
_FRAME = 5  # The border, the padding and a scroll bar.
_CURSOR = 2  # The menu's gutter.
_PATIENCE = 0.3  # Seconds before a page says that it is still waiting.


class MemoryScreen(Dialog[None]):
    CSS_PATH = "screen.tcss"
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab,right", "turn(1)"),
        Binding("shift+tab,left", "turn(-1)"),
        *(Binding(str(number + 1), f"open({number})") for number in range(len(_PAGES))),
        Binding("j,down", "move(1)"),
        Binding("k,up", "move(-1)"),
        Binding("ctrl+d,pagedown,space", "move(10)"),
        Binding("ctrl+u,pageup", "move(-10)"),
        Binding("g,home", "move(-1000000)"),
        Binding("G,end", "move(1000000)"),
        Binding("slash", "search"),
        Binding("q,m", "leave"),
    ]

    def __init__(self, desk: Desk, review: Review) -> None:
        super().__init__(desk, f"Memory of {review.target.team}", whole_screen=True)
        self._review = review
        self._pages: list[Page[Any]] = [page(desk, review) for page in _PAGES]
        self._page = self._pages[0]
        self._totals: Spans = []
        self._head = self.text([], id="head")
        self._search = self.line_input("Search")
        self._list = Menu(markup=False)
        self._details = self.text([])
        self._scroll = VerticalScroll(self._details, can_focus=False)
        # Keys go to the screen, so that they mean the same on every page.
        self._list.can_focus = self._search.display = False

    def body(self) -> ComposeResult:
        yield from (self._head, self._search, self._list, self._scroll)

    def on_mount(self) -> None:
        self.action_open(0)

    def on_resize(self) -> None:
        self._draw()

    def on_key(self, event: Key) -> None:
        command = next((command for command in self._page.commands if command.key == event.key), None)
        if command and not self._search.has_focus:
            event.stop()
            self.run_worker(self._obey(command))

    def on_click(self, event: Click) -> None:
        if event.widget is self._head and (spot := event.get_content_offset(self._head)) and spot.y == 0:
            ends = accumulate(span_width(tab) + 1 for tab in self._tabs())
            self.action_open(min(sum(end <= spot.x for end in ends), len(self._pages) - 1))

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.value != self._page.query:
            self._page.query, self._page.index = event.value, 0
            self._reload()

    def on_input_submitted(self) -> None:
        self._search.display = bool(self._page.query)
        self.set_focus(None)

    def on_option_list_option_highlighted(self) -> None:
        if self._list.highlighted not in (None, self._page.index):  # By the mouse.
            self.action_move((self._list.highlighted or 0) - self._page.index)

    def action_open(self, number: int) -> None:
        page = self._page = self._pages[number]
        self._search.value, self._search.display = page.query, bool(page.query)
        self.set_focus(None)
        moving = [("j k", "scroll")] if page.layout == "text" else [("/", "search")]
        self.hint(
            [("tab", "next page"), *moving, *(command[:2] for command in page.commands), ("esc", "back")]
        )
        self._draw(loaded=False)
        self._reload()

    def action_turn(self, step: int) -> None:
        self.action_open((self._pages.index(self._page) + step) % len(self._pages))

    def action_move(self, step: int) -> None:
        page = self._page
        if page.layout == "text":
            self._scroll.scroll_relative(y=step, animate=False)
        elif page.items:
            page.index = self._list.highlighted = max(0, min(page.index + step, len(page.items) - 1))
            self._draw_details()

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

    async def _obey(self, command: Command) -> None:
        try:
            self._reload(await getattr(self._page, command.method)())
        except DeskError as error:
            self.say(str(error))

    def _reload(self, news: str = "") -> None:
        self.run_worker(self._load(self._page, news), group="load", exclusive=True)

    async def _load(self, page: Page[Any], news: str) -> None:
        waiting = self.set_timer(_PATIENCE, lambda: self.say("Asking the team's memory…", "muted"))
        try:
            self._totals = totals_line(await in_thread(self._review.log.totals))
            page.items = await page.load()
        except DeskError as error:
            self.say(str(error), "bad")
            return
        finally:
            waiting.stop()
        page.index = max(0, min(page.index, len(page.items) - 1))
        self._draw()
        cut = f"These are the first {MOST_ITEMS}. Search to find the others." * (
            len(page.items) == MOST_ITEMS
        )
        self.say(news or cut, "good" if news else "muted")

    @property
    def _width(self) -> int:
        return max(self.app.size.width - _FRAME, 20)

    def _tabs(self) -> list[Spans]:
        return [
            [(f" {number} {page.title} ", "reverse strong" if page is self._page else "muted")]
            for number, page in enumerate(self._pages, 1)
        ]

    def _draw(self, loaded: bool = True) -> None:
        page = self._page
        memory = self._review.memory
        where = memory.trouble or (f"shared through {memory.address}" if memory.address else "kept locally")
        status = spread(
            self._totals,
            [(label(where)[: self._width // 2], "warn" if memory.trouble else "muted")],
            self._width,
        )
        self._show(self._head, [joined(self._tabs(), (" ", "")), [], status])
        self._list.display = page.layout != "text" and bool(page.items)
        self._scroll.display = page.layout != "list" or not page.items
        self._scroll.set_class(self._list.display, "-below")
        rows = (page.rows(item, self._width - _CURSOR) for item in page.items) if self._list.display else ()
        self._list.set_options(styled_lines(lines, self.desk.palette) for lines in rows)
        if self._list.display:
            self._list.highlighted = page.index
        self._draw_details(loaded)

    def _draw_details(self, loaded: bool = True) -> None:
        page = self._page
        if page.items:
            self._show(self._details, page.details(page.chosen, self._width))
        else:
            nothing = "Nothing has all of these words. Esc ends the search." if page.query else page.empty()
            self._show(self._details, paragraphs(nothing, self._width, "muted") if loaded else [])
        self._scroll.scroll_home(animate=False)

    def _show(self, place: Static, lines: Iterable[Spans]) -> None:
        place.update(styled_lines(list(lines), self.desk.palette))
