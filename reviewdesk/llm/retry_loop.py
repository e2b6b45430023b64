"""The one loop that sends requests to a model: it waits for rate limits, retries, and gives up."""

import asyncio
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import Generic, Protocol, Self, TypeVar

from reviewdesk.debug_log import debug
from reviewdesk.llm.client import ChatRequest, Completion, LLMClient, ProviderError
from reviewdesk.llm.rate_limiter import RateLimiter

_HEAD_START = 0.08  # The first request goes alone for this long: an error about it comes at once.
_PAUSE_AFTER_SERVER_ERROR = 0.3
_MAX_FAILURES_IN_A_ROW = 4  # Jobs that are given up with no answer between them. The rest is then not sent.


class RetryJob(Protocol):
    """A request that waits for its turn."""

    @property
    def limiter(self) -> RateLimiter: ...

    @property
    def tokens(self) -> int:
        """The most that its prompt and its answer can have."""

    @property
    def priority(self) -> int:
        """The highest goes first."""

    @property
    def retried(self) -> bool: ...

    def again(self) -> Self:
        """The second try."""


Job = TypeVar("Job", bound=RetryJob)


class RetryLoop(ABC, Generic[Job]):
    """Sends jobs until each is answered or given up. A subclass says what they ask, and takes the results."""

    def __init__(self, client: LLMClient, parallel: int = 1) -> None:
        self.queue: list[Job] = []
        self.running = 0
        self._client, self._parallel = client, max(1, parallel)
        self._concurrency = 1  # How many jobs may run now. A server error sets it back; answers raise it.
        self._has_started = False
        self._failures = 0
        self._stopped_because: str | None = None
        self._changed = asyncio.Event()

    @abstractmethod
    async def build_request(self, job: Job) -> ChatRequest: ...

    @abstractmethod
    async def on_answer(self, job: Job, answer: Completion) -> bool:
        """Return whether it was usable. If not, first call `retry_once` or `enqueue`."""

    @abstractmethod
    def send_less(self, job: Job, error: ProviderError) -> None:
        """The request was too large, or a filter refused it. Enqueue smaller jobs, or call `on_failure`."""

    @abstractmethod
    def on_failure(self, job: Job, reason: str) -> None:
        """The job is given up. `reason` is for the user."""

    def on_response(self, job: Job, outcome: Completion | ProviderError) -> None:
        """Called first for every outcome, once the job's limiter has recorded it."""

    def on_progress(self, waiting_until: float | None = None) -> None:
        """A job began or ended, or nothing can be sent before that time on `time.monotonic`."""

    async def take_next(self) -> Job | float:
        """Take the job to send now from the queue, or return the time at which to look again."""
        if not self.queue or self.is_full:
            return math.inf
        return self.take(self.soonest(self.queue))

    async def run(self, *jobs: Job) -> None:
        self.enqueue(*jobs)
        tasks: set[asyncio.Task[None]] = set()
        try:
            while self.queue or tasks:
                self._changed.clear()
                self._drop_closed()
                if not isinstance(job := await self.take_next(), float):
                    tasks.add(self._start(job))
                elif self.queue or tasks:
                    await self._wait(until=job)
                for task in [task for task in tasks if task.done()]:
                    tasks.remove(task)
                    task.result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    @property
    def is_full(self) -> bool:
        return self.running >= min(self._concurrency, self._parallel)

    def enqueue(self, *jobs: Job) -> None:
        self.queue = sorted([*jobs, *self.queue], key=lambda job: -job.priority)

    def soonest(self, jobs: Sequence[Job]) -> Job:
        """Each model's jobs go in order, but one model's wait does not hold up another."""
        firsts, now = {job.limiter: job for job in reversed(jobs)}, time.monotonic()
        return min(
            firsts.values(), key=lambda job: (max(now, job.limiter.opens_at(job.tokens)), -job.priority)
        )

    def take(self, job: Job) -> Job | float:
        """Remove the job from the queue if its rate limit allows it now. Otherwise return when it will."""
        if (opens := job.limiter.opens_at(job.tokens)) > time.monotonic():
            return opens
        self.queue.remove(job)
        return job

    def retry_once(self, job: Job, reason: str) -> None:
        if job.retried:
            self._give_up(job, reason)
        else:
            self.enqueue(job.again())

    def _drop_closed(self) -> None:
        jobs, self.queue = self.queue, []
        for job in jobs:
            if reason := job.limiter.closed_because or self._stopped_because:
                self.on_failure(job, reason)
            else:
                self.queue.append(job)

    async def _wait(self, until: float) -> None:
        self.on_progress(None if self.running else until)
        with suppress(TimeoutError):
            async with asyncio.timeout(until - time.monotonic() if until < math.inf else None):
                await self._changed.wait()

    def _start(self, job: Job) -> asyncio.Task[None]:
        self.running += 1
        job.limiter.tokens_in_flight += job.tokens
        self.on_progress()
        task = asyncio.create_task(self._send(job))
        task.add_done_callback(lambda _: self._changed.set())
        return task

    async def _send(self, job: Job) -> None:
        request = await self.build_request(job)
        if not self._has_started:
            self._has_started = True
            asyncio.get_running_loop().call_later(_HEAD_START, self._end_head_start)
        outcome = await self._client.complete(request)
        job.limiter.tokens_in_flight -= job.tokens
        job.limiter.record(outcome, min(request.tokens, job.tokens))
        self.on_response(job, outcome)
        if isinstance(outcome, ProviderError):
            await self._handle_error(job, outcome)
        elif await self.on_answer(job, outcome):
            self._failures = 0
            self._concurrency += not job.retried
        self.running -= 1
        self.on_progress()

    def _end_head_start(self) -> None:
        self._concurrency = self._parallel
        self._changed.set()

    async def _handle_error(self, job: Job, error: ProviderError) -> None:
        debug("%s: %s, told to wait %g s", job.limiter.model, error.kind, error.wait)
        match error.kind:
            case "rate limited" | "model unavailable":  # Its limiter now waits, or is closed.
                self.enqueue(job)
            case "too large" | "filtered":
                self.send_less(job, error)
            case "server error" if not job.retried:
                self._concurrency = 1  # A small server may have been given too much at once.
                await asyncio.sleep(_PAUSE_AFTER_SERVER_ERROR)
                self.retry_once(job, error.text)
            case "server error" | "malformed":
                self.retry_once(job, error.text)
            case "bad request":
                self._give_up(job, error.text)
            case "fatal":
                self.on_failure(job, error.text)
                self._stopped_because = self._stopped_because or error.text

    def _give_up(self, job: Job, reason: str) -> None:
        self.on_failure(job, reason)
        self._failures += 1
        if self._failures >= _MAX_FAILURES_IN_A_ROW:
            self._stopped_because = self._stopped_because or reason
