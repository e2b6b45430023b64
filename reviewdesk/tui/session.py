"""One open target: it loads, is reviewed, settles in memory and is saved, while the reader reads."""

from __future__ import annotations

import asyncio
from contextlib import aclosing
from typing import TYPE_CHECKING

from reviewdesk.background import in_thread
from reviewdesk.errors import BadInput, DeskError
from reviewdesk.events import Changed, Event, Finished, Problem, Progress
from reviewdesk.key_thread import answering_keys
from reviewdesk.store.review_state import ReadingState
from reviewdesk.text import counted
from reviewdesk.tui.settler import Settler

if TYPE_CHECKING:
    from reviewdesk.diff.target import Target
    from reviewdesk.review.session import Review
    from reviewdesk.tui.app import Desk
    from reviewdesk.tui.opening import Opening

_GATHER_SECONDS = 0.02  # Comments that arrive together are laid out together.
_PROGRESS_SECONDS = 0.5
_SAVE_SECONDS = 1.0
# The rest of a large pull request takes a dozen requests, which wait until its first files have been seen.
_MANY_FILES = 100
_FIRST_LOOK_SECONDS = 0.3


class Session:
    def __init__(self, desk: Desk, opening: Opening) -> None:
        self.opening = opening
        self.review: Review | None = None
        self.ready = asyncio.Event()  # The target is whole and has its review, or never will.
        self.finished = False  # Every source has had its say.
        self._desk = desk
        self._page = desk.page
        self._arriving: asyncio.TimerHandle | None = None
        self._laid_out_at = 0.0
        self._unsaved = False
        self._saving: asyncio.TimerHandle | None = None
        self._settler = Settler(desk)
        self.work = desk.start(self._open())

    def reload(self) -> None:
        self.work = self._desk.start(self._reload(self.work))

    def stop(self) -> None:
        """Give up on the sources that are still at work. What they found so far stays."""
        assert self.review is not None
        for source in self._page.status.progress:
            self.review.problems.append(Problem(source, f"You stopped the {source} before it had finished."))
        self.work.cancel()

    def settle(self) -> None:
        self._unsaved = True
        self._settler.settle(self._desk.review.memory)

    def follow_index(self) -> None:
        if self.review:
            self._settler.await_index(self.review)

    def save_soon(self) -> None:
        if self._saving:
            self._saving.cancel()
        self._saving = asyncio.get_running_loop().call_later(_SAVE_SECONDS, self.save)

    def save(self) -> None:
        if self._saving:
            self._saving.cancel()
        document = self._page.document
        self.opening.store.save_reading(
            ReadingState(self._page.reader.place, document.viewed, document.seen.looked)
        )
        if self.review and self._unsaved:
            self._unsaved = False
            self.review.save()

    async def close(self) -> None:
        tasks = [self.work, *self._settler.tasks]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        self._unsaved = True
        self.save()

    async def _open(self) -> None:
        status, target = self._page.status, self.opening.target
        try:
            status.progress = {} if target.complete else {"target": Progress("target", "loading")}
            if target.pull and len(target.diff.files) >= _MANY_FILES:
                await asyncio.sleep(_FIRST_LOOK_SECONDS)
            elif self._desk.keyboard.is_in_use:
                await asyncio.sleep(_GATHER_SECONDS)  # Keys that were typed ahead go first.
            while not target.complete:
                target = await in_thread(self.opening.more)
                self._show(target)
            await self._adopt(target)
        except DeskError as error:
            if isinstance(error, BadInput) and self._desk.is_first_target:
                self._desk.fail(error)
            else:
                status.problems = [Problem("target", str(error))]
            return
        finally:
            status.progress = {}
            self.ready.set()
            self._desk.repaint(_GATHER_SECONDS)
        await self._consult()

    async def _reload(self, earlier: asyncio.Task[None]) -> None:
        try:
            target = await in_thread(self._loaded_again)
            while self._desk.writes or not self._desk.is_reading:  # They write to the present review.
                await asyncio.sleep(0.1)
        except DeskError:
            self.work = earlier
            raise
        finally:
            if self.work is not earlier:
                earlier.cancel()
        await asyncio.wait([earlier])
        self.ready.clear()
        try:
            self._unsaved = True
            self.save()
            await self._adopt(target)
        finally:
            self.ready.set()
        self._desk.say(f"Reloaded. {self._news()}".strip(), "good")
        await self._consult()

    def _loaded_again(self) -> Target:
        if self.opening.spec == "-":  # Standard input cannot be read twice.
            return self._page.document.target
        *_, target = self._desk.workbench.load(self.opening.spec, self.opening.staged)
        return target

    async def _adopt(self, target: Target) -> None:
        def prepare() -> tuple[Review, list[tuple[int, str]]]:
            review = self._desk.workbench.review(target, self._desk.confirm)
            with answering_keys():  # Keys wait for this, so it must not wait for another process.
                review.restore()
            return review, [(hunk.digest(), file.path) for file in target.diff.files for hunk in file.hunks]

        review, hunks = await in_thread(prepare)
        document, status = self._page.document, self._page.status
        if self.review:
            review.fixer = self.review.fixer  # A fix can still be taken back after the reload that it led to.
            self.opening.store = review.store
        with self._page.reader.keeping_place():
            document.contexts = document.contexts if target is document.target else {}
            document.seen.compare(hunks)
            document.target = target
            document.set_comments(review.comments.values())
        first, self.review = self.review is None, review
        status.lacks_model = review.lacks_model
        if first and (news := f"{self._drafts(review)} {self._news()}".strip()):
            self._desk.say(news)
        self._settler.catch_up(review)

    def _drafts(self, review: Review) -> str:
        for purpose in self._desk.drafts.waiting():
            kind, subject, *_ = *purpose.split("\n"), ""
            if kind == "comment":
                key = self._desk.key_for("write")
                return f"A draft waits in {subject or 'the overview'}: {key} on the same code opens it."
            if kind == "edit" and (comment := review.comments.get(subject)):
                return f"A draft waits at {comment.where}: {self._desk.key_for('edit')} there opens it."
        return ""

    def _news(self) -> str:
        if not (paths := self._page.document.seen.paths):
            return ""
        key = self._desk.key_for("next_new")
        return f"New changes in {counted(len(paths), 'file')} since your last look: {key} goes to them."

    def _show(self, target: Target) -> None:
        document = self._page.document
        with self._page.reader.keeping_place():
            document.target = target
            document.set_comments(document.comments.values())
        self._desk.repaint(_GATHER_SECONDS)

    async def _consult(self) -> None:
        review, status = self._desk.review, self._page.status
        self.finished = False
        status.progress = {name: Progress(name, "") for name in review.source_names}
        try:
            async with aclosing(review.run()) as events:
                async for event in events:
                    self._take(event)
            self.finished = True
        except DeskError as error:
            review.problems.append(Problem("target", str(error)))
        finally:
            status.progress = {}
            self._lay_out_arrivals()
        if review.target.diff.files and not (review.comments or review.problems or status.message):
            said = "Nothing was found." if review.has_model else "No comments, and no model read this."
            self._desk.say(f"{said} {self._desk.key_for('write')} writes a comment.", "muted")

    def _take(self, event: Event) -> None:
        status = self._page.status
        if isinstance(event, Changed):
            due = self._laid_out_at + _GATHER_SECONDS  # After a quiet spell that is at once.
            self._arriving = self._arriving or asyncio.get_running_loop().call_at(due, self._lay_out_arrivals)
        elif isinstance(event, Progress):
            status.progress[event.source] = event
        elif isinstance(event, Finished):
            status.progress.pop(event.source, None)
        self._desk.repaint(_PROGRESS_SECONDS)

    def _lay_out_arrivals(self) -> None:
        self._arriving = None
        if self._desk.session is self:
            self._desk.redraw([""])  # The overview has the weak spots.
        self._laid_out_at = asyncio.get_running_loop().time()
