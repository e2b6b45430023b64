"""The team's decisions, and its remembered fixes."""

from collections.abc import Sequence

from reviewdesk.background import in_thread
from reviewdesk.comments.records import Decision, FixRecord
from reviewdesk.insights.weak_spots import add_lesson
from reviewdesk.review.decisions import undo_decision
from reviewdesk.tui.dialogs.line import LineDialog
from reviewdesk.tui.memory.page import MOST_ITEMS, MemoryTab, TabCommand
from reviewdesk.view.pages.memory_rows import decision_lines, decision_row, fix_lines, fix_row
from reviewdesk.view.spans import Spans, fit


class HistoryPage(MemoryTab[Decision]):
    title = "History"
    layout = "split"

    def commands(self) -> list[TabCommand]:
        return [TabCommand("u", "undo", self.undo), TabCommand("x", "forget", self.forget)]

    async def load(self) -> Sequence[Decision]:
        return (await in_thread(self.review.log.standing, containing=self.query, latest=MOST_ITEMS))[::-1]

    def empty(self) -> str:
        return "No decisions yet. Accept or reject a comment on the desk."

    def rows(self, item: Decision, width: int) -> list[Spans]:
        return [fit(decision_row(item), width)]

    def details(self, item: Decision, width: int) -> list[Spans]:
        return decision_lines(item, width)

    async def undo(self) -> str:
        decision = self.chosen
        await self.change(undo_decision, self.review.log, self.review.person, decision)
        return f"Took back the {decision.verdict} at {decision.comment.as_comment().where}."

    async def forget(self) -> str:
        return await self.erase(self.chosen.comment.id, "every decision on this comment, with its text")


class FixesPage(MemoryTab[FixRecord]):
    title = "Fixes"
    layout = "split"

    def commands(self) -> list[TabCommand]:
        return [TabCommand("l", "add a lesson", self.teach), TabCommand("x", "forget", self.forget)]

    async def load(self) -> Sequence[FixRecord]:
        fixes = await in_thread(self.review.log.fix_records)
        amended = {fix.amends for fix in fixes}
        return [
            fix
            for fix in reversed(fixes)
            if fix.id not in amended
            and self.matches(fix.comment.path, fix.comment.message, fix.fix, fix.lesson)
        ][:MOST_ITEMS]

    def empty(self) -> str:
        return "No fixes yet. One is kept when an edit makes an accepted comment or a failing check go away."

    def rows(self, item: FixRecord, width: int) -> list[Spans]:
        return [fit(fix_row(item), width)]

    def details(self, item: FixRecord, width: int) -> list[Spans]:
        return fix_lines(item, width)

    async def teach(self) -> str:
        fix = self.chosen
        purpose = "What the next person should know"
        text = await self.desk.ask(
            LineDialog(self.desk, "Add a lesson", purpose, "save", value=fix.lesson or "")
        )
        if not text or text == fix.lesson:
            return ""
        await self.change(add_lesson, self.review.log, self.review.person, fix, text)
        return "Saved. It is shown with this fix from now on."

    async def forget(self) -> str:
        return await self.erase(self.chosen.id, "this fix")
