"""The pull requests that await the user's review, and their own."""

from __future__ import annotations

from collections.abc import Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from reviewdesk.background import in_thread
from reviewdesk.core.errors import DeskError
from reviewdesk.core.pull import InboxEntry, PullRef
from reviewdesk.tui.dialogs.base import Dialog
from reviewdesk.tui.dialogs.menu import Menu
from reviewdesk.tui.theme import styled
from reviewdesk.view.pages.inbox import EMPTY, inbox_rows

if TYPE_CHECKING:
    from reviewdesk.tui.app import Desk

_FRAME = 6  # The border, the padding and the scroll bar.


class Inbox(Dialog[PullRef]):
    CSS_PATH = "github.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "move(1)"),
        Binding("k", "move(-1)"),
        Binding("ctrl+r", "load"),
        Binding("q", "leave"),
    ]

    def __init__(self, desk: Desk, fetch: Callable[[], list[InboxEntry]], news: str = "") -> None:
        way_out = "back" if desk.target else "quit"
        hints = [("j k", "move"), ("enter", "open"), ("^r", "reload"), ("esc", way_out)]
        super().__init__(desk, "Inbox", hints, whole_screen=True)
        self._fetch = fetch
        self._news = news
        self._entries: list[InboxEntry] = []
        self._rows: list[InboxEntry | None] = []
        self._list = Menu(markup=False)

    def body(self) -> ComposeResult:
        yield self._list

    def on_mount(self) -> None:
        self.action_load()

    def on_resize(self) -> None:
        self._draw()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if entry := self._rows[event.option_index]:
            self.dismiss(entry.ref)

    def action_move(self, step: int) -> None:
        if step > 0:
            self._list.action_cursor_down()
        else:
            self._list.action_cursor_up()

    def action_load(self) -> None:
        self.say(f"{self._news} Asking GitHub…", "muted")
        self.run_worker(self._load(), exclusive=True)

    async def _load(self) -> None:
        try:
            self._entries = await in_thread(self._fetch)
        except DeskError as error:
            self.say(f"{self._news} {error}", "bad")
            return
        self._draw()
        self.say(self._news if self._entries else f"{self._news} {EMPTY}", "good")

    def _draw(self) -> None:
        kept = None if self._list.highlighted is None else self._rows[self._list.highlighted]
        rows = list(inbox_rows(self._entries, datetime.now(UTC), self.app.size.width - _FRAME))
        self._rows = [entry for _, entry in rows]
        self._list.set_options(
            Option(styled(spans, self.desk.palette), disabled=entry is None) for spans, entry in rows
        )
        if self._entries:
            self._list.highlighted = self._rows.index(kept) if kept in self._entries else 1
