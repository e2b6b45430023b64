"""One of many, narrowed by typing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from reviewdesk.tui.dialogs.base import Dialog
from reviewdesk.tui.dialogs.pane import Pane
from reviewdesk.view.pickers import fuzzy_filter
from reviewdesk.view.scroll_list import ListItem
from reviewdesk.view.spans import Spans

if TYPE_CHECKING:
    from reviewdesk.tui.app import Desk


class PickerDialog(Dialog[int]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab,ctrl+n", "move('down')"),
        Binding("shift+tab,ctrl+p", "move('up')"),
    ]
    pane: Pane[int]

    def __init__(
        self,
        desk: Desk,
        title: str,
        texts: Sequence[str],
        line: Callable[[int, int], Spans],
        ranked: bool = False,
    ) -> None:
        """`line` takes an index and a width. A list that is `ranked` keeps its order, and gets more room."""
        super().__init__(desk, title, [("↑↓", "move"), ("enter", "go"), ("esc", "back")])
        self._texts, self._line, self._ranked = texts, line, ranked
        self._left = list(range(len(texts)))
        self.pane = Pane(desk.palette, self._items).add_class("spaced")
        # The frame keeps its size while the list narrows.
        self.frame.styles.width = 150 if ranked else 84
        self.frame.styles.height = min(len(texts), 40 if ranked else 18) + 6
        self.pane.styles.height = "1fr"

    def body(self) -> ComposeResult:
        yield self.line_input("Type to narrow the list")
        yield self.pane

    def on_input_changed(self, event: Input.Changed) -> None:
        self._left = fuzzy_filter(self._texts, event.value, keep_order=self._ranked)
        self.pane.sheet.go(0)
        self.lay_out()

    def on_input_submitted(self) -> None:
        self.action_choose()

    def action_move(self, action: str) -> None:
        self.move(action)

    def action_choose(self) -> None:
        if self._left:
            self.dismiss(self.pane.sheet.value)

    def _items(self, width: int) -> list[ListItem[int]]:
        if not self._left:
            return [ListItem([[("  Nothing matches.", "muted")]])]
        return [ListItem([partial(self._line, index, width)], index) for index in self._left]
