"""The one way through: sources, pin, gate, decision, log. The desk, the commands and the replay use it."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Collection, Iterator, Sequence
from contextlib import aclosing, contextmanager
from operator import attrgetter
from typing import NamedTuple

from reviewdesk.background import in_thread, interleave
from reviewdesk.core.briefing import Briefing
from reviewdesk.core.comment import CHECK, DEFECTS, MODEL, OWN, SECRETS, Comment, Finding
from reviewdesk.core.errors import DeskError
from reviewdesk.core.events import Changed, Event, Finished, Found, Problem, Sent, Skipped, Usage
from reviewdesk.core.gate import Gate
from reviewdesk.core.pin import Pinner
from reviewdesk.core.records import Request, Run, Subject, Verdict, Why
from reviewdesk.core.review import Edit
from reviewdesk.core.rule import Rule
from reviewdesk.core.target import Target
from reviewdesk.services import decide
from reviewdesk.services.board import Board
from reviewdesk.services.experience import record_fixes, weak_spots, with_history, with_recalled
from reviewdesk.services.fixing import Fixer
from reviewdesk.services.judging import gate_for, rules_for
from reviewdesk.services.memory import Memory
from reviewdesk.services.ports.log import Log
from reviewdesk.services.ports.source import Assignment, Confirm, Source
from reviewdesk.services.ports.store import ReviewStore
from reviewdesk.services.writing import Writer

_PATH = attrgetter("path")
_LATEST_ACCEPTS = 2000  # Enough to know which files have defects, however long the log is.


class Manner(NamedTuple):
    rules: bool = True  # Whether rules and earlier decisions reach the prompt and the gate.
    recall: bool = True  # Whether notes and earlier fixes are recalled.
    fresh: bool = False  # Whether the model's undecided comments from earlier runs give way.
    dry_run: bool = False  # Whether to leave no trace.
    muted: Collection[str] = ()  # Sources that were turned off. Their earlier comments wait unseen.


class Lesson(NamedTuple):
    """What a decision changed."""

    paths: frozenset[str]
    rules: tuple[Rule, ...] = ()  # Those that it made.
    held: int = 0  # Comments that were open before it, and are held now.


class Review:
    def __init__(
        self,
        target: Target,
        sources: Sequence[Source],
        *,
        log: Log,
        memory: Memory,
        store: ReviewStore,
        person: str,
        may_send: Confirm,
        confirm: Confirm,
        manner: Manner,
    ) -> None:
        self.target = target
        self.log = log
        self.memory = memory
        self.store = store
        self.person = person
        self.may_send = may_send
        self.manner = manner
        self.source_names = [source.name for source in sources]
        self.problems = [Problem("target", text) for text in target.problems]
        self.problems += (Problem("target", text, incomplete=False) for text in target.policy.warnings)
        self.usage: list[Usage] = []
        self.skipped: dict[str, str] = {}
        self.sent: list[Sent] = []
        self.prompts: list[str] = []  # Those of the last run that sent any.
        self.briefing = Briefing()
        self._sources = sources
        self._assignment = Assignment(target, self.brief, may_send, confirm)
        self._pinner = Pinner(target)
        self.writer = Writer(store, self._pinner)
        self.fixer = Fixer()
        self._board = Board(self._gate)
        self._dormant: dict[str, Comment] = {}
        self._earlier: list[Comment] = []  # What was known when the latest run began.
        self._finished: set[str] = set()  # The sources that ran to their end in the latest run.
        self._recorded = 0  # How much of the usage is in the log.
        self._restored = False
        self._recall: asyncio.Future[None] | None = None

    @property
    def comments(self) -> dict[str, Comment]:
        return self._board.shown

    @property
    def incomplete(self) -> bool:
        return any(problem.incomplete for problem in self.problems)

    def restore(self) -> frozenset[str]:
        """Bring back the comments of earlier runs, each on the lines where its code stands now."""
        if self._restored:
            return frozenset()
        followed = self.writer.own()
        for comment in sorted((*self.store.comments(), *self.store.dormant()), key=_PATH):
            if comment.source == OWN:
                continue
            moved = None if comment.source in self.manner.muted else self._pinner.follow(comment)
            if moved:
                followed.append(moved._replace(twins=()))
            else:
                self._dormant[comment.id] = comment
        self.prompts = self.store.prompts()
        self._restored = True
        return self._board.put([self.writer.edited(comment) for comment in followed])

    async def run(self, only: Collection[str] | None = None) -> AsyncGenerator[Event, None]:
        """Consult the sources, all at once. `only` names those to consult again."""
        self.briefing = await in_thread(self._local_briefing)
        yield Changed(self.restore())
        sources = [source for source in self._sources if only is None or source.name in only]
        names = {source.name for source in sources}
        self.problems = [problem for problem in self.problems if problem.source not in names]
        self._earlier = [*self._board.raised(), *self._dormant.values()]
        self._finished = set()
        try:
            async with aclosing(interleave(map(self._consult, sources))) as events:
                async for event in events:
                    yield event
            if not self.manner.dry_run and (paths := await self._learn_from_fixes()):
                yield Changed(paths)
        finally:
            if not self.manner.dry_run:
                known = {comment.id for comment in self._earlier}
                self._record([comment for comment in self.comments.values() if comment.id not in known])
                self.store.save_prompts(self.prompts)
                self.save()

    async def brief(self) -> Briefing:
        """What memory adds to the prompt. Notes are recalled once, when they are first wanted."""

        async def recall() -> None:
            notes = await self.memory.notes(self.target)
            self.briefing = (await in_thread(self._local_briefing))._replace(notes=notes)

        if self.manner.recall:
            self._recall = self._recall or asyncio.ensure_future(recall())
            await asyncio.shield(self._recall)
        return self.briefing

    def decide(self, key: str, verdict: Verdict, why: Why | None = None, reason: str | None = None) -> Lesson:
        self.restore()
        comment = self.comments[key]
        known = {rule.id for rule in self.log.rules()}
        was_open = [other.id for other in self.comments.values() if other.state == "open"]
        target = self.target
        decide.decide(self.log, self.person, target.review, comment, verdict, why, reason, target.author)
        rules = self.log.rules()
        if known == {rule.id for rule in rules}:
            paths = self._board.put(
                [other for other in self._board.on(comment.path) if _near(other, comment)]
            )
        else:
            paths = self.rejudge()
        held = sum(key in self.comments and self.comments[key].state == "held" for key in was_open)
        return Lesson(paths, tuple(rule for rule in rules if rule.id not in known), held)

    def undo(self, key: str | None = None) -> Comment:
        """Take back a decision, and its fix if one was applied: by default the latest in this review."""
        self.restore()
        if key is None:
            mine = [
                made for made in self.log.standing(comments=list(self.comments)) if made.by == self.person
            ]
            if not mine:
                raise DeskError("Nothing to undo: you have decided nothing in this review.")
            key = mine[-1].comment.id
        comment = self.comments[key]
        self.fixer.revert(key)
        decide.undo(self.log, self.person, key)
        self.rejudge()
        return self.comments.get(key, comment)

    def rejudge(self) -> frozenset[str]:
        return self._board.put(self._board.raised())

    async def recount(self) -> frozenset[str]:
        """Look again for what was seen and fixed before, now that the log holds more."""
        raised = [comment for comment in self._board.raised() if comment.source != OWN]
        return self._admit(await in_thread(self._with_history, raised))

    def write(self, finding: Finding) -> Comment:
        comment = self.writer.add(finding)
        self._board.put([comment])
        return self.comments[comment.id]

    def edit(self, comment: Comment, edit: Edit) -> None:
        self._board.put([self.writer.edit(comment._replace(twins=()), edit)])
        # A standing decision is made again, so that its vote goes to the corrected category.
        for made in self.log.standing(comments=[comment.id]):
            if made.by == self.person and made.comment.category != edit.category:
                self.decide(comment.id, made.verdict, made.why, made.reason)

    def delete(self, comment: Comment) -> None:
        """Delete one of the person's own comments."""
        self.writer.delete(comment)
        self._board.remove([comment])

    def spend(self, usage: Usage) -> None:
        """Count a request that was made outside a run."""
        self.usage.append(usage)
        self._record()

    def save(self) -> None:
        if self._restored:
            merged = [comment for comment in self._board.raised() if comment.id not in self.comments]
            dormant = [*merged, *self._dormant.values()]
            self.store.save_comments(list(self.comments.values()), dormant, self.person)

    async def _consult(self, source: Source) -> AsyncIterator[Event]:
        raised: set[str] = set()
        try:
            async for event in source.review(self._assignment):
                if isinstance(event, Found):
                    comments = await in_thread(self._pinned, event.findings, source.name)
                    raised.update(comment.id for comment in comments)
                    if paths := self._admit(comments):
                        yield Changed(paths)
                    continue
                if isinstance(event, Finished):
                    self._finished.add(event.source)
                    continue
                self._note(event)
                yield event
        except DeskError as error:
            self.problems.append(Problem(source.name, str(error)))
            yield self.problems[-1]
        if not any(
            problem.incomplete and problem.source in (source.name, "target") for problem in self.problems
        ):
            self._finished.add(source.name)
            if paths := self._retire(source.name, raised):
                yield Changed(paths)
        yield Finished(source.name)

    def _pinned(self, findings: Sequence[Finding], source: str) -> list[Comment]:
        return self._with_history(
            [self._pinner.pin(finding, source) for finding in sorted(findings, key=_PATH)]
        )

    def _with_history(self, comments: list[Comment]) -> list[Comment]:
        return (
            with_history(self.log, self.target, comments, self._earlier) if self.manner.recall else comments
        )

    def _admit(self, comments: Sequence[Comment]) -> frozenset[str]:
        for comment in comments:
            self._dormant.pop(comment.id, None)
        return self._board.put([self.writer.edited(comment) for comment in comments])

    def _note(self, event: Event) -> None:
        if isinstance(event, Problem):
            self.problems.append(event)
        elif isinstance(event, Usage):
            self.usage.append(event)
        elif isinstance(event, Skipped):
            self.skipped[event.path] = event.reason
        elif isinstance(event, Sent):
            self.sent.append(event)
            self.prompts = [sent.prompt for sent in self.sent]

    def _retire(self, source: str, raised: Collection[str]) -> frozenset[str]:
        """Drop what a source said earlier and no longer says."""

        def lasts(comment: Comment) -> bool:
            if source == SECRETS and self.target.pull and self.target.pull.offline:
                return True  # The stored copy is masked, so they cannot be found in it again.
            # A model rarely says the same twice, so its silence does not mean that the problem is gone.
            decided = comment.state in ("accepted", "rejected")
            return source == MODEL and (decided or (comment.line is not None and not self.manner.fresh))

        def is_settled(comment: Comment) -> bool:
            # One check's silence says nothing about another command's failures.
            return source != CHECK or f"{CHECK}: {comment.author}" in self._finished

        silent = [
            other for other in self._board.raised() if other.source == source and other.id not in raised
        ]
        gone = [comment for comment in silent if not lasts(comment)]
        self._dormant = {
            comment.id: comment
            for comment in (*self._dormant.values(), *gone)
            if comment.source != source or not is_settled(comment)
        }
        return self._board.remove(gone)

    async def _learn_from_fixes(self) -> frozenset[str]:
        """Record what was fixed since the last run, and offer earlier fixes for what is raised now."""
        log, target, paths = self.log, self.target, frozenset[str]()
        with self._despite_the_log():
            raised = self._board.raised()
            if await in_thread(record_fixes, log, self.person, target, self._earlier, raised, self._finished):
                paths = await self.recount()  # A fix and the next such problem may come in one run.
        unhelped = [each for each in self.comments.values() if each.state == "open" and not each.previous_fix]
        if self.manner.recall and (recalled := await self.memory.similar_fixes(unhelped)):
            paths |= self._admit(await in_thread(with_recalled, log, target, unhelped, recalled))
        return paths

    def _record(self, new: Sequence[Comment] = ()) -> None:
        """Log what was spent since the last such record, and which of the new comments are held."""
        usage, self._recorded = self.usage[self._recorded :], len(self.usage)
        held = tuple(Subject.of(comment) for comment in new if comment.state == "held")
        if usage or held:
            requests = tuple(Request(*answered) for answered in usage)
            with self._despite_the_log():
                self.log.append(
                    [Run(by=self.person, review=self.target.review, requests=requests, held=held)]
                )

    @contextmanager
    def _despite_the_log(self) -> Iterator[None]:
        """A review is whole even if its bookkeeping cannot be written."""
        try:
            yield
        except DeskError as error:
            self.problems.append(Problem("log", str(error), incomplete=False))

    def _gate(self, paths: Collection[str]) -> Gate:
        return gate_for(self.log, self.target, self.person, paths, learning=self.manner.rules)

    def _local_briefing(self) -> Briefing:
        rules = rules_for(self.log, self.target)  # Also brings the log's index up to date, off the loop.
        if not self.manner.rules:
            return self.briefing
        paths = {file.path for file in self.target.diff.files if MODEL in self.source_names}
        accepted = self.log.standing(paths=paths, verdict="accept", latest=_LATEST_ACCEPTS)
        return self.briefing._replace(
            rules=tuple(rules),
            weak_spots=weak_spots(self.log, self.target),
            defect_paths=frozenset(
                made.comment.path for made in accepted if made.comment.category in DEFECTS
            ),
        )


def _near(one: Comment, other: Comment) -> bool:
    """Whether a decision on one could bear on the other, short of making a rule."""
    if one.code == other.code or one.line is None or other.line is None:
        return True
    return one.line <= (other.last_line or 0) and other.line <= (one.last_line or 0)
