"""One choice from a short list: by its own key, by the arrows, or by the mouse."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from textual.app import ComposeResult
from textual.events import Key

from reviewdesk.tui.dialogs.base import Dialog
from reviewdesk.tui.dialogs.pane import Pane
from reviewdesk.view.scroll_list import ListItem
from reviewdesk.view.spans import Spans, label

if TYPE_CHECKING:
    from reviewdesk.tui.app import Desk

T = TypeVar("T")


class MenuOption(NamedTuple, Generic[T]):
    key: str
    name: str
    value: T
    effect: str = ""


class MenuDialog(Dialog[T]):
    pane: Pane[T]

    def __init__(
        self, desk: Desk, title: str, choices: Sequence[MenuOption[T]], lead: Sequence[Spans] = ()
    ) -> None:
        super().__init__(desk, title, [("↑↓", "move"), ("enter", "choose"), ("esc", "back")])
        self.pane = Pane(desk.palette, self._items)
        self._choices = choices
        self._lead = lead

    def body(self) -> ComposeResult:
        if self._lead:
            yield self.text([*self._lead, []])
        yield self.pane

    def on_key(self, event: Key) -> None:
        if chosen := next((choice for choice in self._choices if choice.key == event.key), None):
            event.stop().prevent_default()
            self.dismiss(chosen.value)

    def action_choose(self) -> None:
        self.dismiss(self.pane.sheet.value)

    def _items(self, width: int) -> Iterator[ListItem[T]]:
        widest = max(len(choice.name) for choice in self._choices)
        for key, name, value, effect in self._choices:
            own_key = [(f"{key}  ", "key")] if key else []
            yield ListItem([[*own_key, (f"{name:<{widest}}  ", ""), (label(effect), "muted")]], value)
