"""One choice from a short list: by its own key, by the arrows, or by the mouse."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from textual.app import ComposeResult
from textual.events import Key
from textual.widgets import OptionList

from reviewdesk.tui.dialogs.base import Dialog
from reviewdesk.tui.dialogs.menu import Menu
from reviewdesk.tui.theme import styled
from reviewdesk.view.spans import Spans, label

if TYPE_CHECKING:
    from reviewdesk.tui.app import Desk

T = TypeVar("T")


class Choice(NamedTuple, Generic[T]):
    key: str
    name: str
    value: T
    effect: str = ""


class Choose(Dialog[T]):
    def __init__(
        self, desk: Desk, title: str, choices: Sequence[Choice[T]], lead: Sequence[Spans] = ()
    ) -> None:
        super().__init__(desk, title, [("↑↓", "move"), ("enter", "choose"), ("esc", "back")])
        self._choices = choices
        self._lead = lead

    def body(self) -> ComposeResult:
        if self._lead:
            yield self.text([*self._lead, []])
        widest = max(len(choice.name) for choice in self._choices)
        rows = (
            [
                (f"{choice.key or ' '} ", "key"),
                (f" {choice.name:<{widest}}  ", ""),
                (label(choice.effect), "muted"),
            ]
            for choice in self._choices
        )
        yield Menu(*(styled(row, self.desk.palette) for row in rows), markup=False)

    def on_key(self, event: Key) -> None:
        if chosen := next((choice for choice in self._choices if choice.key == event.key), None):
            event.stop()
            self.dismiss(chosen.value)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._choices[event.option_index].value)
