"""Sending a review's requests within its budget, and turning their answers into events."""

import asyncio
import math
from collections.abc import AsyncGenerator, Sequence

from reviewdesk.background import in_thread
from reviewdesk.comments.comment import Finding
from reviewdesk.comments.traits import MODEL
from reviewdesk.events import Confirm, Found, Progress, Sent, SourceEvent
from reviewdesk.llm.client import ChatRequest, Completion, LLMClient, ProviderError
from reviewdesk.llm.retry_loop import RetryLoop
from reviewdesk.secrets import mask, mask_file
from reviewdesk.sources.model.answer_cache import AnswerCache
from reviewdesk.sources.model.answer_parser import ParsedAnswer, parse_answer
from reviewdesk.sources.model.budget import SpendingBudget, Unreviewed
from reviewdesk.sources.model.excerpts import DiffExcerpt
from reviewdesk.sources.model.planner import PlannedRequest, RequestPlanner

_REVIEW_ALL = "Review all of it? Otherwise the riskiest code comes first, up to the limit."


class Dispatcher(RetryLoop[PlannedRequest]):
    def __init__(
        self, planner: RequestPlanner, client: LLMClient, answers: AnswerCache, confirm: Confirm
    ) -> None:
        super().__init__(client, planner.provider.settings.parallel)
        self._planner, self._answers, self._confirm = planner, answers, confirm
        self._provider = planner.provider
        self._budget = SpendingBudget(planner.provider.settings)
        self._unreviewed = Unreviewed()
        self._events: asyncio.Queue[SourceEvent | None] = asyncio.Queue()  # None ends them.
        self._answered = 0
        self._sent: set[str] = set()
        self._progress: Progress | None = None

    async def review(self, todo: Sequence[DiffExcerpt]) -> AsyncGenerator[SourceEvent, None]:
        """Closing it cancels the requests that are under way."""
        sending = asyncio.create_task(self.run(*await in_thread(self._planner.first_jobs, todo)))
        sending.add_done_callback(lambda _: self._events.put_nowait(None))
        try:
            while (event := await self._events.get()) is not None:
                yield event
            sending.result()
        finally:
            sending.cancel()
            await asyncio.gather(sending, return_exceptions=True)
        for event in self._unreviewed.events():
            yield event

    async def take_next(self) -> PlannedRequest | float:
        """As the rate limit allows, and only what the budget can pay for."""
        for job in self.queue:
            if not job.fits:
                self._unreviewed.too_long(job)
        self.queue = [job for job in self.queue if job.fits]
        if warning := self._unasked_warning():
            self._budget.may_exceed = await self._confirm(f"{warning} {_REVIEW_ALL}")
            return 0.0  # Look again at once: answers have come in meanwhile.
        if not self.queue or self.is_full:
            return math.inf
        # A job that can go sooner must not use up a request that riskier code needs.
        job = self.soonest(self.queue[: self._budget.requests_left] or self.queue[:1])
        if limit := self._budget.exceeded_limit(1, self._planner.cost(job)):
            if not self.running:  # Otherwise wait: they will cost less than was set aside for them.
                self._unreviewed.over_budget(self.queue, limit)
                self.queue = []
            return math.inf
        if (taken := self.take(job)) is job:
            self._budget.spend(1, self._planner.cost(job))
        return taken

    async def build_request(self, job: PlannedRequest) -> ChatRequest:
        request = await in_thread(self._planner.build_request, job)
        if request.text not in self._sent:
            self._sent.add(request.text)
            self._events.put_nowait(Sent(self._provider.url, request.model, request.text))
        return request

    def on_response(self, job: PlannedRequest, outcome: Completion | ProviderError) -> None:
        if isinstance(outcome, Completion) and not job.long_answer:
            job.limiter.count_answer(outcome.cut_off)
        if self._planner.limits_changed:
            self._plan_again([])
        self._settle_cost(job, outcome)

    async def on_answer(self, job: PlannedRequest, answer: Completion) -> bool:
        findings, fault = await in_thread(self._parse_and_cache, job, answer)
        if answer.cut_off and not job.retried:
            self.enqueue(*self._planner.after_cut_off(job))
        elif fault:
            advice = "Try again, or choose a stronger model."
            self.retry_once(
                job, f"The answer of {job.limiter.model} {fault}, also at the second try. {advice}"
            )
        else:
            self._answered += 1
        # A broken answer's findings are worth showing only when no better answer is coming.
        if findings and (job.retried or not fault):
            self._events.put_nowait(Found(findings))
        return not fault

    def send_less(self, job: PlannedRequest, error: ProviderError) -> None:
        if error.kind == "too large" and job.long_answer:
            self.enqueue(*self._planner.with_long_answer(job))
        elif error.kind == "too large":
            self._plan_again(job.batch.excerpts)
        elif len(job.batch.excerpts) > 1:  # A file that a filter refuses must not block the others.
            self.enqueue(*self._planner.halves(job))
        else:
            self.on_failure(job, f"{error.text} Or ignore the file in .reviewdesk.toml.")

    def on_failure(self, job: PlannedRequest, reason: str) -> None:
        self._unreviewed.failed(job, reason)

    def on_progress(self, waiting_until: float | None = None) -> None:
        total = self._answered + self.running + len(self.queue)
        text = "waiting for the rate limit" if waiting_until else "reviewing"
        progress = Progress(MODEL, text, self._answered, total, waiting_until or None)
        if progress != self._progress:
            self._progress = progress
            self._events.put_nowait(progress)

    def _unasked_warning(self) -> str | None:
        """Checked before each request, since a review grows when it is split for a smaller limit."""
        if self._budget.may_exceed is not None or not self.queue:
            return None
        return self._budget.warning(len(self.queue), sum(map(self._planner.cost, self.queue)))

    def _settle_cost(self, job: PlannedRequest, outcome: Completion | ProviderError) -> None:
        """Replace what was set aside for the job by what it cost."""
        self._budget.refund(1, self._planner.cost(job))
        if paid_for := (outcome if isinstance(outcome, Completion) else outcome.discarded):
            usage = self._provider.usage(job.limiter.model, job.reason, paid_for)
            self._budget.spend(1, usage.cost or 0)
            self._events.put_nowait(usage)
        if isinstance(outcome, ProviderError) and outcome.kind in ("filtered", "server error", "malformed"):
            self._budget.spend(1, self._planner.cost(job) if outcome.kind == "malformed" else 0)

    def _plan_again(self, refused: Sequence[DiffExcerpt]) -> None:
        """Split what is not yet sent for the limits as they are now. Second tries stay as they are."""
        waiting = [excerpt for job in self.queue if not job.retried for excerpt in job.batch.excerpts]
        self.queue = [job for job in self.queue if job.retried]
        self.enqueue(*self._planner.jobs([*refused, *waiting]))

    def _parse_and_cache(self, job: PlannedRequest, answer: Completion) -> ParsedAnswer:
        parsed = parse_answer(answer.text, answer.cut_off)
        findings = [_masked(finding)._replace(author=job.limiter.model) for finding in parsed.findings]
        if not parsed.fault:
            self._answers.keep(job.batch.excerpts, findings, job.frame.conditions)
        return parsed._replace(findings=findings)


def _masked(finding: Finding) -> Finding:
    return finding._replace(
        path=mask(finding.path),
        message=mask(finding.message),
        quote=finding.quote and mask_file(finding.path, finding.quote),
        suggestion=finding.suggestion and mask_file(finding.path, finding.suggestion),
    )
