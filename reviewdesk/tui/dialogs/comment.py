"""The text box for a comment, which also has a category."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType

from reviewdesk.comments.comment import CATEGORIES, DEFECTS, Category
from reviewdesk.tui.dialogs.choose import MenuDialog, MenuOption
from reviewdesk.tui.dialogs.compose import TextDialog
from reviewdesk.view.spans import Spans

if TYPE_CHECKING:
    from reviewdesk.tui.app import Desk


class CommentDialog(TextDialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+t", "categorise", priority=True)]

    def __init__(
        self,
        desk: Desk,
        title: str,
        purpose: str,
        text: str = "",
        *,
        code: str | None,
        lead: Sequence[Spans],
        category: Category | None = None,
    ) -> None:
        super().__init__(desk, title, purpose, text, code=code, lead=lead, more_hints=[("^t", "category")])
        self.category = category

    def action_categorise(self) -> None:
        def chosen(category: Category | None) -> None:
            if category:
                self.category = category
                self.say(f"Category: {category}", "muted")

        choices = [
            MenuOption("", name, name, "defect" if name in DEFECTS else "advice") for name in CATEGORIES
        ]
        self.desk.push_screen(
            MenuDialog(self.desk, f"Category, now {self.category or 'none'}", choices), chosen
        )
