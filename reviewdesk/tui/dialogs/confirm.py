"""A question that only an explicit yes answers."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from reviewdesk.tui.dialogs.base import Dialog
from reviewdesk.view.spans import label

if TYPE_CHECKING:
    from reviewdesk.tui.app import Desk


class ConfirmDialog(Dialog[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "agree"), Binding("n", "leave")]

    def __init__(self, desk: Desk, question: str) -> None:
        super().__init__(desk, "Before going on", [("y", "yes"), ("n", "no")])
        self._question = question

    def body(self) -> ComposeResult:
        yield self.text([[(label(self._question), "")]])

    def action_agree(self) -> None:
        self.dismiss(True)


async def confirm(desk: Desk, question: str) -> bool:
    return bool(await desk.ask(ConfirmDialog(desk, question)))
