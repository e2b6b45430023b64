"""Questions to the model, and its answers."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.widgets import Input

from reviewdesk.errors import DeskError
from reviewdesk.sources.model.discussion import Discussion
from reviewdesk.tui.dialogs.base import Dialog
from reviewdesk.tui.dialogs.pane import Pane
from reviewdesk.view.scroll_list import ListItem
from reviewdesk.view.spans import Spans, code_lines, paragraphs, visible, wrap
from reviewdesk.view.status import dollars

if TYPE_CHECKING:
    from reviewdesk.tui.app import Desk

_HINTS = [("enter", "ask"), ("↑↓", "scroll"), ("esc", "back")]
_CODE_ROWS = 6


class DiscussDialog(Dialog[None]):
    pane: Pane[None]

    def __init__(self, desk: Desk, discussion: Discussion) -> None:
        super().__init__(desk, f"Ask about {discussion.topic.where}", _HINTS)
        self._discussion = discussion
        self._asking: str | None = None
        self._offered = discussion.topic.usual_question  # What Enter alone asks, the first time.
        self._latest = 0  # The line on which the last question stands.
        self.pane = Pane(desk.palette, self._items)
        self._question = self.line_input(self._offered).add_class("spaced")

    def body(self) -> ComposeResult:
        yield self.pane
        yield self._question

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if self._asking is None and (question := event.value.strip() or self._offered):
            self._asking, self._offered = question, ""
            self._question.value, self._question.placeholder = "", "Ask more"
            self.say("Waiting for the model…", "muted")
            self._draw()
            self.run_worker(self._ask(question))

    async def _ask(self, question: str) -> None:
        try:
            self.desk.review.spend(await self._discussion.ask(question))
            self.say("")
        except DeskError as error:
            if not self._question.value:
                self._question.insert(question, 0)  # Enter tries again.
            self.say(str(error), "bad")
        self._asking = None
        self._draw()

    def _draw(self) -> None:
        self.lay_out()
        self.pane.sheet.top = self._latest  # A long answer is read from its start.

    def _items(self, width: int) -> list[ListItem[None]]:
        topic = self._discussion.topic
        lines = code_lines(topic.code, "│ ", "muted", width, _CODE_ROWS)
        lines += paragraphs(topic.comment.message, width) if topic.comment else []
        for question, answer, usage in self._discussion.exchanges:
            self._latest = len(lines) + 1
            lines += [
                [],
                *paragraphs(f"› {question}", width, "accent"),
                *_answer_lines(answer, width),
            ]
            lines += paragraphs(
                f"{usage.model} · {usage.seconds:.1f} s · {dollars(usage.cost)}", width, "muted"
            )
        if self._asking:
            self._latest = len(lines) + 1
            lines += [[], *paragraphs(f"› {self._asking}", width, "accent")]
        return [ListItem(lines)]


def _answer_lines(answer: str, width: int) -> list[Spans]:
    """Prose, and between fences code."""
    lines: list[Spans] = []
    for at, text in enumerate(re.split(r"(?m)^ *```[\w+#-]*$", answer)):
        if at % 2:
            code = (wrap([(visible(line), "name")], width - 2) for line in text.strip("\n").split("\n"))
            lines += ([("│ ", "muted"), *part] for parts in code for part in parts)
        else:
            lines += paragraphs(text, width)
    return lines
