"""One run of a review's sources: their findings onto the board, and what the run teaches into the log."""

from __future__ import annotations

from collections.abc import AsyncGenerator, AsyncIterator, Collection, Sequence
from contextlib import aclosing
from typing import TYPE_CHECKING

from reviewdesk.background import in_thread, interleave
from reviewdesk.core.comment import CHECK, MODEL, SECRETS, Comment, Finding
from reviewdesk.core.errors import DeskError
from reviewdesk.core.events import Changed, Event, Finished, Found, Problem, Sent, Skipped, Usage
from reviewdesk.core.pin import claim_of
from reviewdesk.services.lessons.experience import record_fixes, with_recalled
from reviewdesk.services.ports.source import Assignment, Source

if TYPE_CHECKING:
    from reviewdesk.services.review import Review


class Consultation:
    def __init__(self, review: Review, assignment: Assignment) -> None:
        self._review = review
        self._assignment = assignment
        self._finished: set[str] = set()  # The sources, and parts of sources, that ran to their end.

    async def run(self, sources: Sequence[Source]) -> AsyncGenerator[Event, None]:
        async with aclosing(interleave(map(self._consult, sources))) as events:
            async for event in events:
                yield event
        if not self._review.manner.dry_run and (paths := await self._learn_from_fixes()):
            yield Changed(paths)

    async def _consult(self, source: Source) -> AsyncIterator[Event]:
        review = self._review
        said: set[str | None] = set()  # The ids of its comments, and the claims of its findings.
        try:
            async for event in source.review(self._assignment):
                if isinstance(event, Found):
                    comments = await in_thread(self._comments, event.findings, source.name)
                    said.update(
                        (comment.id for comment in comments), filter(None, map(claim_of, event.findings))
                    )
                    if paths := review.board.put(comments):
                        yield Changed(paths)
                elif isinstance(event, Finished):
                    self._finished.add(event.source)
                else:
                    self._note(event)
                    yield event
        except DeskError as error:
            review.problems.append(Problem(source.name, str(error)))
            yield review.problems[-1]
        if not any(each.incomplete and each.source in (source.name, "target") for each in review.problems):
            self._finished.add(source.name)
            if paths := self._retire(source.name, said):
                yield Changed(paths)
        yield Finished(source.name)

    def _comments(self, findings: Sequence[Finding], source: str) -> list[Comment]:
        review = self._review
        return review.with_history(review.board.pinned(findings, source, review.earlier))

    def _note(self, event: Event) -> None:
        review = self._review
        if isinstance(event, Problem):
            review.problems.append(event)
        elif isinstance(event, Usage):
            review.usage.append(event)
        elif isinstance(event, Skipped):
            review.skipped[event.path] = event.reason
        elif isinstance(event, Sent):
            review.sent.append(event)
            review.prompts = [sent.prompt for sent in review.sent]

    def _retire(self, source: str, said: Collection[str | None]) -> frozenset[str]:
        """Drop what a source said earlier and no longer says."""
        board, pull, fresh = self._review.board, self._review.target.pull, self._review.manner.fresh

        def lasts(comment: Comment) -> bool:
            if source == SECRETS and pull and pull.offline:
                return True  # The stored copy is masked, so they cannot be found in it again.
            # A model rarely says the same twice, so its silence about unchanged code means nothing.
            decided = comment.state in ("accepted", "rejected")
            return source == MODEL and (decided or (comment.line is not None and not fresh))

        def is_over(comment: Comment) -> bool:
            if comment.source != source or comment.claim in said:
                return False
            # One check's silence says nothing about another command's failures.
            return source != CHECK or f"{CHECK}: {comment.author}" in self._finished

        silent = [
            comment for comment in board.raised() if comment.source == source and comment.id not in said
        ]
        kept = (comment for comment in silent if source == MODEL and lasts(comment))
        withdrawn = board.put([comment._replace(withdrawn=True) for comment in kept if comment.stirred])
        return withdrawn | board.retire([comment for comment in silent if not lasts(comment)], is_over)

    async def _learn_from_fixes(self) -> frozenset[str]:
        """Record what was fixed since the last run, and offer earlier fixes for what is raised now."""
        review, paths = self._review, frozenset[str]()
        log, target, raised = review.log, review.target, review.board.raised()
        with review.despite_the_log():
            fixes = await in_thread(
                record_fixes, log, review.store, review.person, target, review.earlier, raised, self._finished
            )
            review.board.keep_dormant(fixes.unproven)
            if fixes.recorded:
                paths = await review.recount()  # A fix and the next such problem may come in one run.
        unhelped = [
            each for each in review.comments.values() if each.state == "open" and not each.previous_fix
        ]
        if review.manner.recall and (recalled := await review.memory.similar_fixes(unhelped)):
            paths |= review.board.put(await in_thread(with_recalled, log, target, unhelped, recalled))
        return paths
