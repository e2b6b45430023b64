"""The frame that all dialogs share: a title, a body, a line of key hints, and Esc to leave."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from reviewdesk.tui.theme import styled, styled_lines
from reviewdesk.view.spans import Spans, joined, label

if TYPE_CHECKING:
    from reviewdesk.tui.app import Desk

T = TypeVar("T")
Hints = Sequence[tuple[str, str]]


class Dialog(ModalScreen[T | None]):
    """Subclasses write `body`. The result is None when the user backs out."""

    DEFAULT_CSS = Path(__file__).with_suffix(".tcss").read_text()
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "leave", show=False)]

    def __init__(self, desk: Desk, title: str, hints: Hints = (), *, whole_screen: bool = False) -> None:
        super().__init__(classes="-whole" if whole_screen else None)
        self.desk = desk
        self._title = title
        self._hints = hints

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Vertical(id="frame") as frame:
            frame.border_title = styled([(label(self._title), "strong")], self.desk.palette)
            yield from self.body()
            yield self.text([self._hint_line()], id="hints")

    def text(self, lines: Iterable[Spans], id: str | None = None, classes: str | None = None) -> Static:
        return Static(styled_lines(list(lines), self.desk.palette), id=id, classes=classes, markup=False)

    def line_input(self, placeholder: str = "", value: str = "") -> Input:
        field = Input(value, placeholder, select_on_focus=False)
        field.cursor_blink = False  # An idle screen sends nothing.
        return field

    def hint(self, hints: Hints) -> None:
        self._hints = hints
        self.say("")

    def say(self, text: str, role: str = "warn") -> None:
        """Show a message above the hints, until the next one."""
        lines = [[(label(text), role)]] * bool(text) + [self._hint_line()]
        self.query_one("#hints", Static).update(styled_lines(lines, self.desk.palette))

    def action_leave(self) -> None:
        self.dismiss(None)

    def _hint_line(self) -> Spans:
        return joined(([(key, "key"), (f" {does}", "muted")] for key, does in self._hints), ("  ", ""))
