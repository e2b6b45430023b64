"""Another target: one of the usual ones, or whatever is typed or pasted."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input, OptionList

from reviewdesk.tui.dialogs.base import Dialog
from reviewdesk.tui.dialogs.menu import Menu
from reviewdesk.tui.theme import styled

if TYPE_CHECKING:
    from reviewdesk.tui.app import Desk


class Switch(Dialog[str]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("up", "step(-1)"), Binding("down", "step(1)")]

    def __init__(self, desk: Desk, usual: Sequence[tuple[str, str]]) -> None:
        super().__init__(desk, "Review something else", [("↑↓", "move"), ("enter", "open"), ("esc", "back")])
        self._specs = [spec for spec, _ in usual]
        self._list = Menu(*(styled([(name, "")], desk.palette) for _, name in usual), classes="spaced")
        self._list.can_focus = False

    def body(self) -> ComposeResult:
        yield self.line_input("Paste a link, or type a commit, a range or a file")
        yield self._list

    def action_step(self, by: int) -> None:
        self.query_one(Input).clear()
        self._list.highlighted = ((self._list.highlighted or 0) + by) % len(self._specs)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._list.highlighted = None if event.value else self._list.highlighted or 0

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value.strip().strip("'\"") or self._specs[self._list.highlighted or 0])

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._specs[event.option_index])
