"""One open target: it loads, is reviewed, settles in memory and is saved, while the reader reads."""

from __future__ import annotations

import asyncio
from collections.abc import Collection
from contextlib import aclosing
from typing import TYPE_CHECKING

from reviewdesk.background import in_thread
from reviewdesk.core.comment import MODEL
from reviewdesk.core.errors import BadInput, DeskError
from reviewdesk.core.events import Changed, Event, Finished, Problem, Progress
from reviewdesk.core.review import Reading
from reviewdesk.core.text import counted

if TYPE_CHECKING:
    from reviewdesk.core.target import Target
    from reviewdesk.services.review import Review
    from reviewdesk.tui.app import Desk
    from reviewdesk.tui.opening import Opening

_GATHER_SECONDS = 0.02  # Comments that arrive together are laid out together.
_PROGRESS_SECONDS = 0.5
_SAVE_SECONDS = 1.0


class Session:
    def __init__(self, desk: Desk, opening: Opening) -> None:
        self.opening = opening
        self.review: Review | None = None
        self.ready = asyncio.Event()  # The target is whole and has its review, or never will.
        self.finished = False  # Every source has had its say.
        self._desk = desk
        self._page = desk.page
        self._looked = opening.reading.looked
        self._stale: set[str] = set()
        self._unsaved = False
        self._saving: asyncio.TimerHandle | None = None
        self._remembering: dict[str, asyncio.Task[None]] = {}
        self.work = desk.start(self._open())

    def reload(self) -> None:
        self._replace_work(reload=True)

    def rerun(self, only: Collection[str] | None) -> None:
        self._replace_work(only=only)

    def stop(self) -> None:
        """Give up on the sources that are still at work. What they found so far stays."""
        assert self.review is not None
        for source in self._page.status.progress:
            self.review.problems.append(Problem(source, f"You stopped the {source} before it had finished."))
        self.work.cancel()

    def settle(self) -> None:
        self._unsaved = True
        if earlier := self._remembering.get("settle"):
            earlier.cancel()
        self._remembering["settle"] = self._desk.start(self._settle(quietly=False))

    def save_soon(self) -> None:
        if self._saving:
            self._saving.cancel()
        self._saving = asyncio.get_running_loop().call_later(_SAVE_SECONDS, self.save)

    def save(self) -> None:
        if self._saving:
            self._saving.cancel()
        document = self._page.document
        self.opening.store.save_reading(Reading(self._page.reader.place, document.viewed, self._looked))
        if self.review and self._unsaved:
            self._unsaved = False
            self.review.save()

    async def close(self) -> None:
        tasks = [self.work, *self._remembering.values()]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        self._unsaved = True
        self.save()

    async def _open(self) -> None:
        status, target = self._page.status, self.opening.target
        try:
            status.progress = {} if target.complete else {"target": Progress("target", "loading")}
            await asyncio.sleep(_GATHER_SECONDS)  # Keys that were typed ahead go first.
            while not target.complete:
                target = await in_thread(self.opening.more)
                self._show(target)
            await self._adopt(target)
        except DeskError as error:
            if isinstance(error, BadInput) and self._desk.is_first_target:
                return self._desk.fail(error)
            status.problems = [Problem("target", str(error))]
            return None
        finally:
            status.progress = {}
            self.ready.set()
            self._desk.repaint(_GATHER_SECONDS)
        return await self._consult(None)

    def _replace_work(self, reload: bool = False, only: Collection[str] | None = None) -> None:
        async def work(earlier: asyncio.Task[None]) -> None:
            target = None
            try:
                target = await in_thread(self._loaded_again) if reload else None
            except asyncio.CancelledError:
                earlier.cancel()
                raise
            except DeskError:
                self.work = earlier
                raise
            earlier.cancel()
            await asyncio.wait([earlier])
            if target:
                self._unsaved = True
                self.save()
                await self._adopt(target)
                self._desk.say("Reloaded." + self._news(), "good")
            await self._consult(only)

        self.work = self._desk.start(work(self.work))

    def _loaded_again(self) -> Target:
        if self.opening.spec == "-":  # Standard input cannot be read twice.
            return self._page.document.target
        *_, target = self._desk.workbench.load(self.opening.spec, self.opening.staged)
        return target

    async def _adopt(self, target: Target) -> None:
        def prepare() -> tuple[Review, dict[int, str]]:
            review = self._desk.workbench.review(target, self._desk.confirm)
            review.restore()
            return review, {hunk.digest(): file.path for file in target.diff.files for hunk in file.hunks}

        review, hunks = await in_thread(prepare)
        document, status = self._page.document, self._page.status
        if self.review:
            review.fixer = self.review.fixer  # A fix can still be taken back after the reload that it led to.
            self.opening.store = review.store
        looked, self._looked = frozenset(self._looked), tuple(hunks)
        with self._page.reader.keeping_place():
            document.contexts = document.contexts if target is document.target else {}
            document.looked = looked
            document.changed_paths = frozenset(hunks[digest] for digest in hunks.keys() - looked if looked)
            document.target = target
            document.set_comments(review.comments.values())
        first, self.review = self.review is None, review
        status.lacks_model = MODEL not in review.source_names and MODEL not in review.manner.muted
        if first and document.changed_paths:
            self._desk.say(self._news().strip())
        if earlier := self._remembering.get("pull"):
            earlier.cancel()
        self._remembering["pull"] = self._desk.start(self._pull(review))

    def _news(self) -> str:
        if not (paths := self._page.document.changed_paths):
            return ""
        key = self._desk.key_for("next_new")
        return f" New changes in {counted(len(paths), 'file')} since your last look: {key} goes to them."

    def _show(self, target: Target) -> None:
        document = self._page.document
        with self._page.reader.keeping_place():
            document.target = target
            document.set_comments(document.comments.values())
        self._desk.repaint(_GATHER_SECONDS)

    async def _consult(self, only: Collection[str] | None) -> None:
        review, status = self._desk.review, self._page.status
        self.finished = False
        status.progress = {
            name: Progress(name, "") for name in review.source_names if not only or name in only
        }
        try:
            async with aclosing(review.run(only)) as events:
                async for event in events:
                    self._take(event)
            self.finished = True
        except DeskError as error:
            review.problems.append(Problem("target", str(error)))
        finally:
            status.progress = {}
            self._lay_out_arrivals()
        if (
            self.finished
            and review.target.diff.files
            and not (review.comments or review.problems or status.message)
        ):
            self._desk.say(
                f"The review found nothing. {self._desk.key_for('write')} writes your own comment.", "muted"
            )

    def _take(self, event: Event) -> None:
        status = self._page.status
        if isinstance(event, Changed):
            if not self._stale:
                asyncio.get_running_loop().call_later(_GATHER_SECONDS, self._lay_out_arrivals)
            self._stale |= event.paths | {""}
        elif isinstance(event, Progress):
            status.progress[event.source] = event
        elif isinstance(event, Finished):
            status.progress.pop(event.source, None)
        self._desk.repaint(_PROGRESS_SECONDS)

    def _lay_out_arrivals(self) -> None:
        stale, self._stale = self._stale, set()
        if self._desk.session is self:
            self._desk.redraw(stale)

    async def _pull(self, review: Review) -> None:
        if not review.memory.address or not review.manner.recall:
            return
        if await review.memory.pull(wait=True):
            self._desk.redraw(review.rejudge())
        if "settle" not in self._remembering:
            await self._settle(quietly=True)

    async def _settle(self, quietly: bool) -> None:
        async for settling in self._desk.review.memory.settle():
            nothing_to_send = settling.state == "settled" and not settling.total
            if not (quietly and nothing_to_send):
                self._page.status.settling = settling
                self._desk.repaint(_GATHER_SECONDS)
