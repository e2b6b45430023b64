"""Questions to the model, and its answers."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Input, Static

from reviewdesk.core.errors import DeskError
from reviewdesk.services.model.discussion import Discussion
from reviewdesk.tui.dialogs.base import Dialog
from reviewdesk.tui.theme import styled_lines
from reviewdesk.view.pages.figures import code_lines
from reviewdesk.view.spans import paragraphs
from reviewdesk.view.status import dollars

if TYPE_CHECKING:
    from reviewdesk.tui.app import Desk

_HINTS = [("enter", "ask"), ("↑ ↓", "scroll"), ("esc", "back")]
_WIDEST = 84
_FRAME = 5  # The border, the padding and the scroll bar.
_ROWS_AROUND = 9  # The border, the question's line, a message and the hints.
_CODE_ROWS = 6


class Discuss(Dialog[None]):
    CSS_PATH = "discuss.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "scroll(-1)"),
        Binding("down", "scroll(1)"),
        Binding("pageup", "scroll(-10)"),
        Binding("pagedown", "scroll(10)"),
    ]

    def __init__(self, desk: Desk, discussion: Discussion) -> None:
        super().__init__(desk, f"Ask about {discussion.topic.where}", _HINTS)
        self._discussion = discussion
        self._asking: str | None = None
        self._page = Static(markup=False)
        self._scroller = VerticalScroll(self._page, can_focus=False)
        self._question = self.line_input(discussion.topic.usual_question)

    def body(self) -> ComposeResult:
        yield self._scroller
        yield self._question

    def on_resize(self) -> None:
        self._draw()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if self._asking is None and (question := event.value.strip() or self._question.placeholder):
            self._asking, self._question.value, self._question.placeholder = question, "", ""
            self.say("Waiting for the model…", "muted")
            self._draw()
            self.run_worker(self._ask(question))

    def action_scroll(self, lines: int) -> None:
        self._scroller.scroll_relative(y=lines, animate=False)

    async def _ask(self, question: str) -> None:
        try:
            self.desk.review.spend(await self._discussion.ask(question))
            self.say("")
        except DeskError as error:
            self._question.insert(question * (not self._question.value), 0)  # Enter tries again.
            self.say(str(error), "bad")
        self._asking = None
        self._draw()

    def _draw(self) -> None:
        width, topic = min(self.app.size.width, _WIDEST) - _FRAME, self._discussion.topic
        lines = code_lines(topic.code, "", "muted", width, _CODE_ROWS)
        lines += paragraphs(topic.comment.message, width) if topic.comment else []
        latest = 0
        for question, answer, usage in self._discussion.exchanges:
            latest = len(lines) + 1
            lines += [
                [],
                *paragraphs(f"› {question}", width, "accent"),
                *paragraphs(_unfenced(answer), width),
            ]
            lines += paragraphs(
                f"{usage.model} · {usage.seconds:.1f} s · {dollars(usage.cost)}", width, "muted"
            )
        if self._asking:
            latest = len(lines) + 1
            lines += [[], *paragraphs(f"› {self._asking}", width, "accent")]
        self._scroller.styles.max_height = max(3, self.app.size.height - _ROWS_AROUND)
        self._page.update(styled_lines(lines, self.desk.palette))
        # A long answer is read from its start.
        self.call_after_refresh(self._scroller.scroll_to, y=latest, animate=False)


def _unfenced(answer: str) -> str:
    return re.sub(r"(?m)^ *```[\w+#-]*$\n?", "", answer)
