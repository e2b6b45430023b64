"""The model as a source: answers from the cache first, then requests for what is left."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing
from urllib.parse import urlsplit

from reviewdesk.background import in_thread
from reviewdesk.comments.traits import MODEL
from reviewdesk.diff.hunks import FileDiff
from reviewdesk.diff.skips import never_sent, skip_reason
from reviewdesk.diff.target import Target
from reviewdesk.errors import Unavailable
from reviewdesk.events import Found, Problem, Sent, Skipped, SourceEvent, Usage
from reviewdesk.limits import MODEL_FILE_BYTES, MODEL_FILE_LINES
from reviewdesk.llm.providers import Provider
from reviewdesk.secrets.diff import title_and_description
from reviewdesk.sources.model.answer_cache import AnswerCache
from reviewdesk.sources.model.budget import SpendingBudget, Unreviewed
from reviewdesk.sources.model.dispatcher import Dispatcher
from reviewdesk.sources.model.excerpts import DiffExcerpt, MeasuredFile
from reviewdesk.sources.model.planner import RequestPlanner
from reviewdesk.sources.model.prompt import FreshnessCheck
from reviewdesk.sources.source import SourceContext
from reviewdesk.store.cache import Cache

SERVED_KIND = "served-1"  # The number is the stored format's version.


class ModelSource:
    name = MODEL

    def __init__(self, server: Provider, cache: Cache, *, fresh: bool = False, dry_run: bool = False) -> None:
        self._server, self._cache = server, cache
        self._fresh, self._dry_run = fresh, dry_run
        self._renewed: set[str] = set()  # With `fresh`, a retry still goes on from what this source finished.

    async def review(self, assignment: SourceContext) -> AsyncIterator[SourceEvent]:
        """Unless it reports an incomplete problem, every file that it does not skip has been answered for."""
        omissions, changes = await in_thread(_survey, assignment.target)
        for omission in omissions:
            yield omission
        if not changes:
            return
        server = await self._identified(assignment)
        answers = await self._cached(assignment, server, changes)
        if findings := answers.findings():
            yield Found(findings)
        if todo := answers.missing():
            events = (
                self._preview(assignment, todo)
                if self._dry_run
                else self._ask(assignment, server, todo, answers)
            )
            async with aclosing(events):
                async for event in events:
                    yield event

    async def _identified(self, assignment: SourceContext) -> Provider:
        """The model behind an address of one's own can be swapped, so the server is asked each time."""
        server = self._server
        if not server.settings.base_url:
            return server
        key = json.dumps([assignment.target.team, server.url, *server.models])
        last_served = await in_thread(self._cache.get, SERVED_KIND, key)
        if not self._dry_run:
            if last_served is None:  # Otherwise this team has used the server before.
                await _require_consent(assignment, server.url)
            async with aclosing(await in_thread(server.connect)) as chat:
                server = await server.resolved(chat)
            if (served := server.served or last_served or "") != last_served:
                await in_thread(self._cache.put, SERVED_KIND, key, served)
        # While the server is down, the answers of the model that it ran last still stand.
        return server._replace(served=server.served or last_served or "")

    async def _cached(
        self, assignment: SourceContext, server: Provider, changes: Sequence[MeasuredFile]
    ) -> AnswerCache:
        target, rules = assignment.target, assignment.rules
        own = (server.url, server.served) if server.settings.base_url else ()
        answers = AnswerCache(self._cache, [target.team, *self._server.models, *own], changes)
        await in_thread(answers.load, self._renewed if self._fresh else None)
        if questions := answers.questions:
            # A recall may be slow, but it can bring word that a teammate has lifted a rule.
            if rules is None or any(question.holds for question in questions):
                rules = (await assignment.briefing()).rules
            texts = await in_thread(title_and_description, target)
            await in_thread(answers.drop_stale, FreshnessCheck(rules, *texts))
        return answers

    def _recall_limits(self, plan: RequestPlanner) -> None:
        if not self._fresh:
            for lane in plan.lanes.values():
                lane.recall(self._cache, self._server.url)

    async def _ask(
        self, assignment: SourceContext, server: Provider, todo: Sequence[DiffExcerpt], answers: AnswerCache
    ) -> AsyncGenerator[SourceEvent, None]:
        await _require_consent(assignment, server.url)
        # The client library loads while memory is recalled and the change is scored.
        chat, plan = await asyncio.gather(in_thread(server.connect), _plan(assignment, server, todo))
        async with aclosing(chat):
            self._recall_limits(plan)
            async with aclosing(Dispatcher(plan, chat, answers, assignment.confirm).run(todo)) as events:
                async for event in events:
                    if isinstance(event, Usage):
                        plan.lanes[event.model].remember(self._cache, server.url)
                    self._renewed |= answers.renewed
                    yield event

    async def _preview(
        self, assignment: SourceContext, todo: Sequence[DiffExcerpt]
    ) -> AsyncGenerator[SourceEvent, None]:
        plan, shortfall = await _plan(assignment, self._server, todo), Unreviewed()
        self._recall_limits(plan)
        jobs = plan.first_jobs(todo)
        for job in jobs:
            if not job.is_possible:
                shortfall.too_long(job)
            else:
                yield Sent(self._server.url, job.lane.model, (await in_thread(plan.ask, job)).text)
        for event in shortfall.events():
            yield event
        if warning := SpendingBudget(self._server.settings).warning(len(jobs), sum(map(plan.cost, jobs))):
            yield Problem(MODEL, warning, incomplete=False)


def _survey(target: Target) -> tuple[list[Skipped | Problem], list[MeasuredFile]]:
    skipped, changes, shortfall = [], [], Unreviewed()
    for file in target.diff.files:
        if reason := skip_reason(file, target.policy) or never_sent(file):
            skipped.append(Skipped(file.path, reason))
        elif _is_too_large(file):
            shortfall.too_large(file)
        elif file.added or file.removed:
            changes.append(MeasuredFile(file))
    return [*skipped, *shortfall.events()], changes


async def _require_consent(assignment: SourceContext, url: str) -> None:
    if not await assignment.may_send(url):
        host = urlsplit(url).hostname
        raise Unavailable(f"Nothing was sent to {host}. To let the model review, add --allow-host {host}.")


async def _plan(assignment: SourceContext, server: Provider, todo: Sequence[DiffExcerpt]) -> RequestPlanner:
    return await in_thread(RequestPlanner, server, assignment.target, await assignment.briefing(), todo)


def _is_too_large(file: FileDiff) -> bool:
    return (
        sum(hunk.line_count for hunk in file.hunks) > MODEL_FILE_LINES
        or sum(hunk.stop - hunk.start for hunk in file.hunks) > MODEL_FILE_BYTES
    )
