"""The pull requests that await the user's review, and their own."""

from __future__ import annotations

from collections.abc import Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from reviewdesk.background import in_thread
from reviewdesk.diff.pull_request import InboxEntry, PullRef
from reviewdesk.errors import DeskError
from reviewdesk.tui.dialogs.base import Dialog
from reviewdesk.tui.dialogs.pane import Pane
from reviewdesk.view.pickers import EMPTY_INBOX, inbox_rows
from reviewdesk.view.scroll_list import ListItem

if TYPE_CHECKING:
    from reviewdesk.tui.app import Desk

_WIDEST = 120


class InboxScreen(Dialog[PullRef]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+r", "load")]
    pane: Pane[InboxEntry]

    def __init__(self, desk: Desk, fetch: Callable[[], list[InboxEntry]], news: str = "") -> None:
        way_out = "back" if desk.target else "quit"
        hints = [("↑↓", "move"), ("enter", "open"), ("^r", "reload"), ("esc", way_out)]
        super().__init__(desk, "Inbox", hints, whole_screen=True)
        self._fetch = fetch
        self._news = news
        self._entries: list[InboxEntry] = []
        self.pane = Pane(desk.palette, self._items).add_class("spaced")

    def body(self) -> ComposeResult:
        yield self.pane

    def on_mount(self) -> None:
        self.action_load()

    def action_choose(self) -> None:
        if entry := self.pane.sheet.value:
            self.dismiss(entry.ref)

    def action_load(self) -> None:
        self.say(f"{self._news} Asking GitHub…", "muted")
        self.run_worker(self._load(), exclusive=True)

    async def _load(self) -> None:
        try:
            self._entries = await in_thread(self._fetch)
        except DeskError as error:
            self.say(f"{self._news} {error}", "bad")
            return
        chosen = self.pane.sheet.value
        self.pane.lay_out()
        refs = [entry.ref for entry in self.pane.sheet.values]
        self.pane.sheet.go(refs.index(chosen.ref) if chosen and chosen.ref in refs else 0)
        self.moved()
        self.say(self._news if self._entries else f"{self._news} {EMPTY_INBOX}", "good")

    def _items(self, width: int) -> list[ListItem[InboxEntry]]:
        rows = inbox_rows(self._entries, datetime.now(UTC), min(width, _WIDEST))
        return [ListItem([spans], entry) for spans, entry in rows]
