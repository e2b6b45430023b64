"""One line of text from the user."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.widgets import Input

from reviewdesk.tui.dialogs.base import Dialog
from reviewdesk.view.spans import Spans

if TYPE_CHECKING:
    from reviewdesk.tui.app import Desk


class LineDialog(Dialog[str]):
    def __init__(
        self,
        desk: Desk,
        title: str,
        placeholder: str,
        submit: str,
        lead: Sequence[Spans] = (),
        value: str = "",
    ) -> None:
        super().__init__(desk, title, [("enter", submit), ("esc", "back")])
        self._placeholder = placeholder
        self._lead = lead
        self._value = value

    def body(self) -> ComposeResult:
        if self._lead:
            yield self.text([*self._lead, []])
        yield self.line_input(self._placeholder, self._value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value.strip())
