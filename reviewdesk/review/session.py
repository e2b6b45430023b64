"""The one way through: sources, pin, gate, decision, log. The desk, the commands and the replay use it."""

import asyncio
from collections import Counter
from collections.abc import AsyncGenerator, Collection, Iterator, Sequence
from contextlib import aclosing, contextmanager
from typing import NamedTuple

from reviewdesk.background import in_thread
from reviewdesk.comments.comment import Comment, Finding
from reviewdesk.comments.file_lines import FileVersions
from reviewdesk.comments.pinning import Pinner
from reviewdesk.comments.records import CommentSnapshot, RequestCost, RunRecord, Verdict, Why
from reviewdesk.comments.traits import traits_of
from reviewdesk.diff.skips import skip_reason
from reviewdesk.diff.target import Target
from reviewdesk.errors import DeskError
from reviewdesk.events import Changed, Confirm, Event, Problem, Sent, Skipped, Usage
from reviewdesk.hindsight.memory import Memory
from reviewdesk.insights.fix_detection import has_run, record_fixes
from reviewdesk.insights.repeats import RepeatFinder, with_recalled, without_history
from reviewdesk.insights.sightings import ThisChange
from reviewdesk.review import decisions as decide
from reviewdesk.review.briefing import briefing_from
from reviewdesk.review.comment_set import CommentSet, recovered
from reviewdesk.review.fixer import Fixer
from reviewdesk.review.judging import gate_for
from reviewdesk.review.run import ReviewRun
from reviewdesk.review.writing import CommentWriter
from reviewdesk.rules.gate import Gate
from reviewdesk.rules.prompt_memory import PromptMemory
from reviewdesk.rules.rule import Rule
from reviewdesk.secrets.diff import masked
from reviewdesk.sources.source import Source, SourceContext
from reviewdesk.store.log.log import Log
from reviewdesk.store.review_state import CommentEdit
from reviewdesk.store.reviews import ReviewStore


class ReviewOptions(NamedTuple):
    rules: bool = True  # Whether rules and earlier decisions reach the prompt and the gate.
    recall: bool = True  # Whether notes and earlier fixes are recalled.
    fresh: bool = False  # Whether the model's undecided comments from earlier runs give way.
    dry_run: bool = False  # Whether to leave no trace.
    muted: Collection[str] = ()  # Sources that were turned off. Their earlier comments wait unseen.


class DecisionResult(NamedTuple):
    """What a decision changed."""

    paths: frozenset[str]
    rules: tuple[Rule, ...] = ()  # Those that it made.
    held: int = 0  # Comments that were open before it, and are held now.
    lifted: tuple[Rule, ...] = ()
    freed: int = 0  # Comments that were held before it, and are open now.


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
        options: ReviewOptions,
    ) -> None:
        self.target = target
        self.log = log
        self.memory = memory
        self.store = store
        self.person = person
        self.may_send = may_send
        self.options = options
        self.source_names = [source.name for source in sources]
        self.problems = [Problem("target", text) for text in target.problems]
        self.problems += (Problem("target", text, incomplete=False) for text in target.policy.warnings)
        self.usage: list[Usage] = []
        self.skipped: dict[str, str] = {}
        self.sent: list[Sent] = []
        self.prompts: list[str] = []  # Those of the last run that sent any.
        self.briefing = PromptMemory()
        self._pinner = pinner = Pinner(target, FileVersions(store.version))
        self.writer = CommentWriter(store, pinner)
        self.board = CommentSet(store, pinner, self.writer, self._gate)
        self.fixer = Fixer()
        self._sources = sources
        self._confirm = confirm
        self._change = ThisChange(target)
        self._held: set[str] = set()  # The comments that are known to have been held.
        self._recorded = 0  # How much of the usage is in the log.
        self._recall: asyncio.Future[None] | None = None

    @property
    def comments(self) -> dict[str, Comment]:
        return self.board.shown

    @property
    def incomplete(self) -> bool:
        return any(problem.incomplete for problem in self.problems)

    @property
    def has_model(self) -> bool:
        return any(traits_of(name).is_model for name in self.source_names)

    @property
    def lacks_model(self) -> bool:
        """Whether none is configured, rather than turned off."""
        return not any(traits_of(name).is_model for name in (*self.source_names, *self.options.muted))

    def restore(self) -> frozenset[str]:
        def waits(comment: Comment) -> bool:
            # A failure that names no code may be the command's own, so only running it can bring it back.
            doubtful = comment.traits.runs_code and (self.options.fresh or not comment.path)
            return doubtful or comment.source in self.options.muted

        if self.board.restored:
            return frozenset()
        self.prompts = self.store.prompts()
        stored = self.board.stored()
        if not self.store.has_comments():
            stored += recovered(self.log, self.store, self._pinner)
        self._held = {comment.id for comment in stored if comment.state == "held"}
        return self.board.restore(stored if self.options.recall else self._with_history(stored), waits)

    async def run(self) -> AsyncGenerator[Event, None]:
        """Consult the sources, all at once."""
        await in_thread(self._prepare)
        yield Changed(self.restore())
        self.problems = [problem for problem in self.problems if problem.source not in self.source_names]
        consultation = ReviewRun(
            self.board,
            SourceContext(self.target, self.brief, self.may_send, self._confirm, self.briefing.rules),
            self._pinner,
            with_history=self._with_history,
            is_edited=self.writer.is_edited,
            note=self._note,
            fresh=self.options.fresh,
        )
        try:
            async with aclosing(consultation.run(self._sources)) as events:
                async for event in events:
                    yield event
            if not self.options.dry_run and (paths := await self._learn(consultation)):
                yield Changed(paths)
        finally:
            if not self.options.dry_run:
                self.store.save_prompts(self.prompts)
                self.save()

    async def brief(self) -> PromptMemory:
        """What memory adds to the prompt. Notes are recalled once, when they are first wanted."""

        async def recall() -> None:
            self.briefing = self.briefing._replace(notes=await self.memory.notes(self.target))
            await in_thread(self._read_rules)  # Teammates' records may have come meanwhile.

        if self.options.recall:
            self._recall = self._recall or asyncio.ensure_future(recall())
            await asyncio.shield(self._recall)
        return self.briefing

    def decide(
        self, key: str, verdict: Verdict, why: Why | None = None, reason: str | None = None
    ) -> DecisionResult:
        self.restore()
        comment, target = self.comments[key], self.target
        shown = dict(self.comments)
        before = {rule.id: rule for rule in self.log.rules()}
        reason = reason and masked(target).prose(reason, comment.path)
        decide.decide(self.log, self.person, target.review, comment, verdict, why, reason, target.author)
        after = {rule.id: rule for rule in self.log.rules()}
        if before.keys() == after.keys():
            paths = self.board.put([other for other in self.board.on(comment.path) if _near(other, comment)])
        else:
            paths = self.rejudge()
        now = self.comments
        touched = (other.id for path in paths for other in self.board.on(path) if other.id in now)
        moves = Counter((shown[name].state, now[name].state) for name in touched if name in shown)
        made = tuple(rule for name, rule in after.items() if name not in before)
        lifted = tuple(rule for name, rule in before.items() if name not in after)
        return DecisionResult(paths, made, moves["open", "held"], lifted, moves["held", "open"])

    def undo(self, key: str | None = None) -> Comment:
        """Take back a decision, and its fix if one was applied: by default the latest in this review."""
        self.restore()
        # A fix takes its comment away at the next reload.
        comments = {name: fix.comment for name, fix in self.fixer.applied.items()} | self.comments
        named = {name: each.id for each in comments.values() if key in (None, each.id) for name in each.ids}
        standing = self.log.standing(comments=list(named))
        chosen = [made for made in standing if made.by == self.person] or (standing if key else [])
        if not chosen:
            raise DeskError("Nothing to undo: no comment here has a decision of yours.")
        key = named[chosen[-1].comment.id]
        self.fixer.revert(key)
        decide.undo(self.log, self.person, chosen[-1].comment.id)
        self.rejudge()
        return self.comments.get(key, comments[key])

    def rejudge(self) -> frozenset[str]:
        return self.board.put(self.board.raised())

    async def recount(self, unless: Collection[str] = ()) -> frozenset[str]:
        """Look again for what was seen and fixed before, now that the log holds more."""
        raised = [each for each in self.board.raised() if not each.traits.is_own and each.id not in unless]
        return self.board.update(await in_thread(self._with_history, raised))

    def history(self) -> RepeatFinder:
        """Of the log as it is now."""
        return RepeatFinder(self.log, self._change)

    def write(self, finding: Finding) -> Comment:
        comment = self.writer.add(finding)
        self.board.put([comment])
        return self.comments[comment.id]

    def edit(self, comment: Comment, edit: CommentEdit) -> None:
        comment = self.board.unmerged(comment)
        self.writer.edit(comment, edit)
        self.board.put([comment])
        # A standing decision is made again, so that its vote goes to the corrected category.
        for made in self.log.standing(comments=[comment.id]):
            if made.by == self.person and made.comment.category != edit.category:
                self.decide(comment.id, made.verdict, made.why, made.reason)

    def delete(self, comment: Comment) -> None:
        """Delete one of the person's own comments."""
        self.writer.delete(comment)
        self.board.remove([comment])

    def spend(self, usage: Usage) -> None:
        """Count a request that was made outside a run."""
        self.usage.append(usage)
        self._record()

    def save(self) -> None:
        if not self.options.dry_run:
            self._record()
            self.board.save(self.person)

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

    def _with_history(self, comments: Sequence[Comment]) -> list[Comment]:
        told = self.history().told if self.options.recall else without_history
        return [told(comment) for comment in comments]

    async def _learn(self, run: ReviewRun) -> frozenset[str]:
        """Record what was fixed since the last run, and offer earlier fixes for what is raised now."""
        log, board, counted = self.log, self.board, run.said
        with self._despite_the_log():
            fixes = await in_thread(
                record_fixes,
                log,
                self.store,
                self.person,
                self.target,
                run.earlier,
                board.raised(),
                run.finished,
            )
            board.forget_retired(lambda each: has_run(each, run.finished) and each.id not in fixes.unproven)
            if fixes.recorded:  # A fix and the next such problem may come in one run.
                counted = set()
        if not self.options.recall:
            return frozenset()
        paths = await self.recount(unless=counted)
        shown = self.comments.values()
        unhelped = [
            board.unmerged(each) for each in shown if each.state == "open" and not each.history.previous_fix
        ]
        if recalled := await self.memory.similar_fixes(unhelped):
            paths |= board.update(await in_thread(with_recalled, self.history(), unhelped, recalled))
        return paths

    @contextmanager
    def _despite_the_log(self) -> Iterator[None]:
        """A review is whole even if its bookkeeping cannot be written."""
        try:
            yield
        except DeskError as error:
            self.problems.append(Problem("log", str(error), incomplete=False))

    def _prepare(self) -> None:
        self.log.rules()  # Brings the log's index up to date here, off the event loop.
        self._read_rules()
        reasons = ((file.path, skip_reason(file, self.target.policy)) for file in self.target.diff.files)
        self.skipped = {path: reason for path, reason in reasons if reason}

    def _read_rules(self) -> None:
        if self.options.rules:
            briefing = briefing_from(self.log, self.target, routing=self.has_model)
            self.briefing = briefing._replace(notes=self.briefing.notes)

    def _gate(self, paths: Collection[str]) -> Gate:
        return gate_for(self.log, self.target, self.person, paths, learning=self.options.rules)

    def _record(self) -> None:
        """Log what was spent since the last such record, and what the gate holds for the first time."""
        usage, self._recorded = self.usage[self._recorded :], len(self.usage)
        newly_held = [
            each for each in self.comments.values() if each.state == "held" and each.id not in self._held
        ]
        self._held.update(comment.id for comment in newly_held)
        requests, held = (
            tuple(RequestCost(*each) for each in usage),
            tuple(map(CommentSnapshot.of, newly_held)),
        )
        if requests or held:
            run = RunRecord(by=self.person, review=self.target.review, requests=requests, held=held)
            with self._despite_the_log():
                self.log.append([run])


def _near(one: Comment, other: Comment) -> bool:
    """Whether a decision on one could bear on the other, short of making a rule."""
    if one.code == other.code or one.line is None or other.line is None:
        return True
    return one.line <= (other.last_line or 0) and other.line <= (one.last_line or 0)
