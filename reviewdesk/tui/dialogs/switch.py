"""Another target: one of the usual ones, or whatever is typed or pasted."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.widgets import Input

from reviewdesk.tui.dialogs.base import Dialog
from reviewdesk.tui.dialogs.pane import Pane
from reviewdesk.view.scroll_list import ListItem

if TYPE_CHECKING:
    from reviewdesk.tui.app import Desk


class TargetDialog(Dialog[str]):
    pane: Pane[str]

    def __init__(self, desk: Desk, usual: Mapping[str, str]) -> None:
        """`usual` has a name for each of some targets."""
        super().__init__(desk, "Review something else", [("↑↓", "move"), ("enter", "open"), ("esc", "back")])
        self.pane = Pane(desk.palette, self._items).add_class("spaced")
        self._usual = usual
        self._field = self.line_input("Paste a link, or type a commit, a range or a file")

    def body(self) -> ComposeResult:
        yield self._field
        yield self.pane

    def move(self, action: str) -> bool:
        self._field.clear()
        self.lay_out()
        return super().move(action)

    def on_input_changed(self) -> None:
        self.lay_out()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value.strip().strip("'\"") or self.pane.sheet.value)

    def action_choose(self) -> None:
        self.dismiss(self.pane.sheet.value)

    def _items(self, width: int) -> list[ListItem[str]]:
        if self._field.value:  # What is typed wins, so the list has no cursor.
            return [ListItem([[(f"  {name}", "muted")]]) for name in self._usual.values()]
        return [ListItem([[(name, "")]], spec) for spec, name in self._usual.items()]
