"""One run of a review's sources: their findings go onto the board, and what they no longer say leaves it."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Collection, Sequence
from operator import attrgetter

from reviewdesk.background import in_thread, interleave
from reviewdesk.comments.comment import Comment, Finding, Lifecycle, at_least
from reviewdesk.comments.following import Follower
from reviewdesk.comments.ids import KnownIds, finding_key_of
from reviewdesk.comments.pinning import Pinner
from reviewdesk.comments.traits import traits_of
from reviewdesk.errors import DeskError
from reviewdesk.events import Changed, Event, Finished, Found, Problem
from reviewdesk.insights.repeats import FirstSeen
from reviewdesk.review.comment_set import CommentSet
from reviewdesk.rules.twins import joins
from reviewdesk.sources.source import Source, SourceContext


class ReviewRun:
    def __init__(
        self,
        board: CommentSet,
        assignment: SourceContext,
        pinner: Pinner,
        *,
        with_history: Callable[[Sequence[Comment]], list[Comment]],
        is_edited: Callable[[Comment], bool],
        note: Callable[[Event], None],
        fresh: bool,
    ) -> None:
        """`note` hears each report at once, so that a run which is cancelled loses none."""
        self.earlier = board.known()
        self.said: set[str] = set()  # The ids of this run's comments, and the claims of its findings.
        self.finished: set[str] = set()  # The sources, and parts of sources, that ran to their end.
        self._board, self._assignment, self._target = board, assignment, assignment.target
        self._with_history, self._is_edited, self._note, self._fresh = with_history, is_edited, note, fresh
        self._ages = FirstSeen(self._target, self.earlier)
        self._pinner = pinner
        self._follower, self._identities = Follower(self._pinner), KnownIds(board.raised())
        self._claimed = {
            each.report.finding_key: each
            for each in self.earlier
            if each.report.finding_key and _names_code(each)
        }

    def run(self, sources: Sequence[Source]) -> AsyncGenerator[Event, None]:
        return interleave(map(self._consult, sources))

    async def _consult(self, source: Source) -> AsyncIterator[Event]:
        whole = not self._target.problems
        try:
            async for event in source.review(self._assignment):
                if isinstance(event, Found):
                    if paths := await self._raise(event.findings, source.name):
                        yield Changed(paths)
                elif isinstance(event, Finished):
                    self.finished.add(event.source)
                else:
                    if isinstance(event, Problem) and event.incomplete and event.source == source.name:
                        whole = False
                    self._note(event)
                    yield event
        except DeskError as error:
            whole, problem = False, Problem(source.name, str(error))
            self._note(problem)
            yield problem
        if whole:
            self.finished.add(source.name)
            if paths := self._retire(source.name):
                yield Changed(paths)
        yield Finished(source.name)

    async def _raise(self, findings: Sequence[Finding], source: str) -> frozenset[str]:
        comments = await in_thread(self._comments, findings, source)
        self.said.update((comment.id for comment in comments), filter(None, map(finding_key_of, findings)))
        return self._board.put(comments)

    def _comments(self, findings: Sequence[Finding], source: str) -> list[Comment]:
        comments: dict[str, Comment] = {}
        for finding in sorted(findings, key=attrgetter("path")):
            if before := self._claimed.get(finding_key_of(finding) or ""):  # It stays with its code.
                comment = (followed := self._follower.follow(before)) and self._follower.with_body(followed)
            else:
                comment = self._identities.identified(self._pinner.pin(finding, source))
            if comment and at_least(comment.severity, comments.get(comment.id, comment).severity):
                comments[comment.id] = comment
        return self._with_history([self._ages.aged(comment) for comment in comments.values()])

    def _retire(self, source: str) -> frozenset[str]:
        """Take off the board what a source said earlier and no longer says."""

        def unsaid(comments: Collection[Comment]) -> list[Comment]:
            return [each for each in comments if each.source == source and each.id not in self.said]

        silent = [each for each in unsaid(self._board.raised()) if not self._is_reworded(each)]
        lasting = (comment for comment in silent if traits_of(source).is_model and self._lasts(comment))
        paths = self._board.put(
            [each._replace(lifecycle=Lifecycle.WITHDRAWN) for each in lasting if each.anchor.context_changed]
        )
        # A finding that is still in its file waits for its code to come back.
        gone = [
            each
            for each in unsaid(self._board.set_aside(Lifecycle.INACTIVE))
            if each.report.finding_key not in self.said
        ]
        return paths | self._board.retire([*gone, *(each for each in silent if not self._lasts(each))])

    def _is_reworded(self, comment: Comment) -> bool:
        """An accepted comment stays, and the new wording joins it."""
        said = (other for other in self._board.on(comment.path) if other.id in self.said)
        return comment.state == "accepted" and any(joins(comment, other) for other in said)

    def _lasts(self, comment: Comment) -> bool:
        if (
            comment.traits.finds_secrets
        ):  # A stored pull request is masked, so they cannot be found in it again.
            return bool(self._target.pull and self._target.pull.offline)
        # A model rarely says the same twice, so its silence about unchanged code means nothing.
        worked_on = comment.state in ("accepted", "rejected") or self._is_edited(comment)
        is_kept = worked_on or (comment.line is not None and not self._fresh)
        return comment.traits.is_model and is_kept and not comment.changed


def _names_code(comment: Comment) -> bool:
    return bool(comment.line or comment.code or comment.anchor.neighbours)
