"""The preview of a review, from which it is posted."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from reviewdesk.background import in_thread
from reviewdesk.errors import DeskError
from reviewdesk.forge.interface import PullStatus, ReviewEvent
from reviewdesk.forge.planning import PostPlan, ReviewDraft, plan_post
from reviewdesk.forge.sending import SUMMARY_DRAFT, PostReceipt, post_review
from reviewdesk.review.posting import draft_of
from reviewdesk.tui.dialogs.base import Dialog
from reviewdesk.tui.dialogs.compose import TextDialog
from reviewdesk.tui.dialogs.pane import Pane
from reviewdesk.view.pages.post_preview import preview
from reviewdesk.view.scroll_list import ListItem

if TYPE_CHECKING:
    from reviewdesk.forge.interface import Forge
    from reviewdesk.tui.app import Desk

_HINTS = [
    ("enter", "post"),
    ("c", "comment"),
    ("a", "approve"),
    ("r", "request changes"),
    ("e", "summary"),
    ("esc", "back"),
]
_WIDEST = 120


class PostPreview(Dialog[PostReceipt]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,y", "send"),
        Binding("c", "stance('comment')"),
        Binding("a", "stance('approve')"),
        Binding("r", "stance('request-changes')"),
        Binding("e", "summary"),
        Binding("ctrl+r", "ask_github"),
        Binding("n", "leave"),
    ]
    pane: Pane[None]

    def __init__(self, desk: Desk, draft: ReviewDraft) -> None:
        super().__init__(desk, f"Post to {draft.pull.ref}", _HINTS, whole_screen=True)
        self._draft = draft
        self._status: PullStatus | None = None
        self._shown: PostPlan | None = None  # Nothing but what is on the screen is ever sent.
        self._sending = False
        self.pane = Pane(desk.palette, self._items).add_class("spaced")

    @cached_property
    def _forge(self) -> Forge:
        """Finding the token may run gh, so only threads ask for this."""
        return self.desk.workbench.forge(self._draft.pull.ref.host)

    def body(self) -> ComposeResult:
        yield self.pane

    def on_mount(self) -> None:
        self.action_ask_github()

    def action_ask_github(self) -> None:
        if not self._sending:
            self.say("Asking GitHub what it already has…", "muted")
            self.run_worker(self._ask_github(), exclusive=True)

    def action_stance(self, event: ReviewEvent) -> None:
        if not self._sending:
            self._draft = self._draft._replace(event=event)
            self._plan()

    def action_summary(self) -> None:
        def use(text: str | None) -> None:
            # The box keeps each keystroke as the draft, which is also what the post command reads.
            summary = self.desk.drafts.open(SUMMARY_DRAFT) if text is None else text
            self._draft = self._draft._replace(summary=summary or "")
            if text is not None:
                self.desk.drafts.typed.discard(
                    SUMMARY_DRAFT
                )  # It is saved: a summary is a draft until it is posted.
            self._plan()

        if not self._sending:
            self.app.push_screen(TextDialog(self.desk, "Summary of the review", SUMMARY_DRAFT), use)

    def action_send(self) -> None:
        if self._sending:
            return
        previewed = self._shown
        self._plan()  # Another shell may have decided something while the preview was open.
        if previewed is None or self._shown is None:
            self.say("There is no preview yet, so nothing is sent. ctrl+r asks GitHub again.")
        elif self._shown.submissions != previewed.submissions:
            self.say("The comments have changed since that preview, so nothing was sent. Look again.")
        elif self._shown.submission is None:
            self.say("Accept or write a comment first, add a summary, or approve.")
        else:
            self._sending = True
            self.say("Posting…", "muted")
            self.run_worker(self._send(self._shown), exclusive=True)

    def action_leave(self) -> None:
        if self._sending:
            self.say("The review is on its way. Wait for GitHub's answer.")
        else:
            super().action_leave()

    async def _ask_github(self, message: str = "") -> None:
        try:
            self._status = await in_thread(lambda: self._forge.status(self._draft.pull.ref))
        except DeskError as error:
            message = message or f"{error} Your comments are kept; ctrl+r tries again."
        self.say(message, "bad")
        self._plan()

    async def _send(self, previewed: PostPlan) -> None:
        try:
            self.dismiss(await in_thread(post_review, self._forge, self._draft, previewed))
        except DeskError as error:
            self._sending = False
            self.say(str(error), "bad")
            await self._ask_github(str(error))

    def _plan(self) -> None:
        if self._status is None:
            return
        try:
            self._draft = draft_of(self.desk.review, self._draft.event, self._draft.summary)
            self.desk.redraw(())
            self._shown = plan_post(self._draft, self._status)
        except DeskError as error:
            self._shown = None
            self.say(str(error), "bad")
        self.lay_out()

    def _items(self, width: int) -> list[ListItem[None]]:
        return (
            [ListItem(preview(self._shown, self._draft.pull.ref, min(width, _WIDEST)))] if self._shown else []
        )
