"""Sending a review's jobs: several at once, within the limits, until each is answered or given up."""

import asyncio
import math
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Sequence
from contextlib import aclosing, suppress

from reviewdesk.background import in_thread, interleave
from reviewdesk.comments.comment import Finding
from reviewdesk.comments.traits import MODEL
from reviewdesk.events import Confirm, Found, Progress, Sent, SourceEvent
from reviewdesk.llm.client import Completion, LLMClient, ProviderError
from reviewdesk.secrets import mask, mask_file
from reviewdesk.sources.model.answer_cache import AnswerCache
from reviewdesk.sources.model.answer_parser import parse_answer
from reviewdesk.sources.model.budget import SpendingBudget, Unreviewed
from reviewdesk.sources.model.excerpts import DiffExcerpt
from reviewdesk.sources.model.planner import PlannedRequest, RequestPlanner

# The first request goes alone for a moment: it holds the riskiest code, and a refusal comes at once.
_HEAD_START = 0.08
_PAUSE_AFTER_FAULT = 0.3
_LOST_IN_A_ROW = 4  # Parts that are given up with no answer between them, before the rest is left unsent.
_ALL_OF_IT = "Review all of it? Otherwise the riskiest code comes first, up to the limit."


class Dispatcher:
    def __init__(self, plan: RequestPlanner, chat: LLMClient, answers: AnswerCache, confirm: Confirm) -> None:
        self._plan, self._chat, self._answers, self._confirm = plan, chat, answers, confirm
        self._server = plan.server
        self._budget = SpendingBudget(plan.server.settings)
        self._shortfall = Unreviewed()
        self._queue: list[PlannedRequest] = []
        self._flying = 0
        self._width = 1  # How many requests may be under way at once.
        self._done = 0
        self._lost = 0
        self._sent: set[str] = set()
        self._shown: Progress | None = None
        self._turn = asyncio.Lock()  # Held by the one worker that is choosing its next job.
        self._stirred = asyncio.Event()

    async def run(self, todo: Sequence[DiffExcerpt]) -> AsyncGenerator[SourceEvent, None]:
        self._queue = await in_thread(self._plan.first_jobs, todo)
        workers = [self._work() for _ in range(max(1, self._server.settings.parallel))]
        async with aclosing(interleave(workers)) as events:
            async for event in events:
                yield event
        for event in self._shortfall.events():
            yield event

    async def _work(self) -> AsyncIterator[SourceEvent]:
        while True:
            async with self._turn:
                while isinstance(job := await self._next(), float):
                    for event in self._progress(until=job if not self._flying else None):
                        yield event
                    with suppress(TimeoutError):
                        async with asyncio.timeout(job - time.monotonic() if job < math.inf else None):
                            await self._stirred.wait()
            if job is None:
                return
            async for happened in self._send(job):
                yield happened
            self._stirred.set()

    async def _next(self) -> PlannedRequest | float | None:
        """A job to send now, or the time at which to look again, or None if all are done."""
        await self._ask_to_spend()
        self._stirred.clear()
        self._drop_hopeless()
        if not self._queue:
            return math.inf if self._flying else None
        if self._flying >= self._width:
            return math.inf
        # One model's wait does not hold up the other, but nothing overtakes at the cost of riskier code.
        affordable = self._queue[: self._budget.requests_left] or self._queue[:1]
        heads = {job.lane: job for job in reversed(affordable)}  # Each lane's first.
        now = time.monotonic()
        job = min(heads.values(), key=lambda it: (max(now, it.lane.opens_at(it.tokens)), -it.part.route.risk))
        if limit := self._budget.passed_by(1, self._plan.cost(job)):
            if self._flying:  # They will cost less than was set aside for them.
                return math.inf
            self._shortfall.over_budget(self._queue, limit)
            self._queue = []
            return None
        if (opens := job.lane.opens_at(job.tokens)) > now:
            return opens
        self._queue.remove(job)
        self._flying += 1
        job.lane.flying += job.tokens
        self._budget.spend(1, self._plan.cost(job))
        return job

    def _drop_hopeless(self) -> None:
        for job in self._queue:
            if job.lane.closed:
                self._shortfall.failed(job, job.lane.closed)
            elif job.tokens > job.ceiling:
                self._shortfall.too_long(job)
        self._queue = [job for job in self._queue if job.is_possible]

    async def _ask_to_spend(self) -> None:
        """Once, as soon as it shows: a review grows when it is cut again for a smaller limit."""
        if self._budget.lifted is not None:
            return
        due = [job for job in self._queue if job.is_possible]
        if due and (warning := self._budget.warning(len(due), sum(map(self._plan.cost, due)))):
            self._budget.lifted = await self._confirm(f"{warning} {_ALL_OF_IT}")

    async def _send(self, job: PlannedRequest) -> AsyncIterator[SourceEvent]:
        for event in self._progress():
            yield event
        ask = await in_thread(self._plan.ask, job)
        if not self._sent:
            asyncio.get_running_loop().call_later(_HEAD_START, self._widen)
        if ask.text not in self._sent:
            self._sent.add(ask.text)
            yield Sent(self._server.url, ask.model, ask.text)
        outcome = await self._chat.complete(ask)
        limits = job.lane.ceiling, job.lane.reasons_at_length
        job.lane.flying -= job.tokens
        self._budget.refund(1, self._plan.cost(job))
        job.lane.hear(outcome, min(ask.tokens, job.tokens))
        if isinstance(outcome, Completion) and not job.roomy:
            job.lane.count_answer(outcome.cut_off)
        if (job.lane.ceiling, job.lane.reasons_at_length) != limits:
            self._cut_again([])
        if paid_for := (outcome if isinstance(outcome, Completion) else outcome.unused):
            usage = self._server.usage(job.lane.model, job.reason, paid_for)
            self._budget.spend(1, usage.cost or 0)
            yield usage
        if isinstance(outcome, Completion):
            async for answered in self._answered(job, outcome):
                yield answered
        else:
            await self._refused(job, outcome)
        self._flying -= 1
        for event in self._progress():
            yield event

    def _widen(self) -> None:
        self._width = self._server.settings.parallel or 1
        self._stirred.set()

    async def _answered(self, job: PlannedRequest, answer: Completion) -> AsyncIterator[SourceEvent]:
        findings, fault = await in_thread(self._read, job, answer)
        if answer.cut_off and not job.retried:
            self._requeue(*self._plan.with_more_room(job))
        elif fault:
            advice = "Try again, or choose a stronger model."
            self._failed(job, f"The answer of {job.lane.model} {fault}, also at the second try. {advice}")
        else:
            self._done, self._lost = self._done + 1, 0
            if not job.retried:
                self._width += 1
        # What a broken answer did say is worth showing only when no better one is coming.
        if findings and (job.retried or not fault):
            yield Found(findings)

    def _read(self, job: PlannedRequest, answer: Completion) -> tuple[list[Finding], str | None]:
        reply = parse_answer(answer.text, answer.cut_off)
        findings = [
            finding._replace(
                path=mask(finding.path),
                message=mask(finding.message),
                quote=finding.quote and mask_file(finding.path, finding.quote),
                suggestion=finding.suggestion and mask_file(finding.path, finding.suggestion),
                author=job.lane.model,
            )
            for finding in reply.findings
        ]
        if not reply.fault:
            self._answers.keep(job.part.excerpts, findings, job.frame.question)
        return findings, reply.fault

    async def _refused(self, job: PlannedRequest, refusal: ProviderError) -> None:
        if refusal.kind == "too large" and job.roomy:
            self._requeue(*self._plan.roomy(job))
        elif refusal.kind == "too large":
            self._cut_again(job.part.excerpts)
        elif refusal.kind == "filtered":
            self._budget.spend(1, 0)
            if len(job.part.excerpts) > 1:  # One file must not keep its neighbours from ever being read.
                self._requeue(*self._plan.halves(job))
            else:
                self._shortfall.failed(job, refusal.text)
        elif refusal.kind == "declined":
            self._give_up(job, refusal.text)
        elif refusal.kind in ("busy", "model gone"):
            self._requeue(job)
        elif refusal.kind == "final":
            self._shortfall.failed(job, refusal.text)
            self._stop(refusal.text)
        else:
            self._budget.spend(1, self._plan.cost(job) if refusal.kind == "malformed" else 0)
            if refusal.kind == "faulty" and not job.retried:
                self._width = 1  # A small server may have been given too much at once.
                await asyncio.sleep(_PAUSE_AFTER_FAULT)
            self._failed(job, refusal.text)

    def _failed(self, job: PlannedRequest, text: str) -> None:
        if job.retried:
            self._give_up(job, text)
        else:
            self._requeue(job.again())

    def _give_up(self, job: PlannedRequest, text: str) -> None:
        self._shortfall.failed(job, text)
        self._lost += 1
        if self._lost >= _LOST_IN_A_ROW:
            self._stop(text)

    def _stop(self, text: str) -> None:
        for lane in self._plan.lanes.values():
            lane.closed = lane.closed or text

    def _requeue(self, *jobs: PlannedRequest) -> None:
        self._queue = sorted([*jobs, *self._queue], key=lambda job: -job.part.route.risk)

    def _cut_again(self, refused: Sequence[DiffExcerpt]) -> None:
        waiting = [excerpt for job in self._queue if not job.retried for excerpt in job.part.excerpts]
        self._queue = [job for job in self._queue if job.retried]
        self._requeue(*self._plan.jobs([*refused, *waiting]))

    def _progress(self, until: float | None = None) -> Iterator[Progress]:
        total = self._done + self._flying + len(self._queue)
        text = "waiting for the rate limit" if until else "reviewing"
        progress = Progress(MODEL, text, self._done, total, until)
        if progress != self._shown:
            self._shown = progress
            yield progress
