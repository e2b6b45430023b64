"""The search prompt, on the desk's last line."""

from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.screen import ModalScreen
from textual.widgets import Input, Static


class Search(ModalScreen[str | None]):
    DEFAULT_CSS = Path(__file__).with_suffix(".tcss").read_text()
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss(None)")]

    def compose(self) -> ComposeResult:
        field = Input(placeholder="Search the diff. A capital letter makes case matter.", compact=True)
        field.cursor_blink = False
        yield Horizontal(Static(" /"), field)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value)
