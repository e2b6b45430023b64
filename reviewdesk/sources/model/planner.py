"""Turning what is still to be reviewed into requests that fit each model's limits."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from reviewdesk.diff.hunks import Side
from reviewdesk.diff.target import Target
from reviewdesk.errors import Unavailable
from reviewdesk.limits import CONTEXT_BYTES
from reviewdesk.llm.client import BYTES_PER_TOKEN, ChatRequest, Effort, estimate_tokens
from reviewdesk.llm.providers import Provider
from reviewdesk.llm.rate_limiter import LARGEST_TOKENS, ROOMY_ANSWER, RateLimiter
from reviewdesk.rules.prompt_memory import PromptMemory
from reviewdesk.secrets.diff import masked, title_and_description
from reviewdesk.sources.model.excerpt_text import render_excerpt
from reviewdesk.sources.model.excerpts import DiffExcerpt, MeasuredFile
from reviewdesk.sources.model.prompt import CONVENTION_FILES, ChangeBackground, PromptFrame, frame
from reviewdesk.sources.model.routing import Route, route

_OPEN_PARTS = 4  # How far back a small file looks for a gap, and so how far it can jump the queue.


class ExcerptBatch(NamedTuple):
    """What one request reviews."""

    excerpts: Sequence[DiffExcerpt]
    route: Route  # That of its riskiest file.
    tokens: int


def pack(
    excerpts: Iterable[DiffExcerpt], routes: Mapping[MeasuredFile, Route], room: int
) -> list[ExcerptBatch]:
    """Parts of at most `room` tokens, riskiest first. Only a single line can make one larger."""
    ordered = sorted(excerpts, key=lambda it: (-routes[it.change].risk, it.path, it.change.key, it.start))
    parts: list[ExcerptBatch] = []
    for piece in (piece for excerpt in _joined(ordered) for piece in _cut(excerpt, room)):
        for at in range(max(0, len(parts) - _OPEN_PARTS), len(parts)):
            if (tokens := parts[at].tokens + piece.tokens) <= room:
                parts[at] = ExcerptBatch([*parts[at].excerpts, piece], parts[at].route, tokens)
                break
        else:
            parts.append(ExcerptBatch([piece], routes[piece.change], piece.tokens))
    return parts


def _joined(excerpts: Sequence[DiffExcerpt]) -> list[DiffExcerpt]:
    """Undo the cuts that were made for another room."""
    joined: list[DiffExcerpt] = []
    for excerpt in excerpts:
        if joined and joined[-1].change is excerpt.change and joined[-1].stop >= excerpt.start:
            joined[-1] = joined[-1]._replace(stop=excerpt.stop)
        else:
            joined.append(excerpt)
    return joined


def _cut(excerpt: DiffExcerpt, room: int) -> Iterator[DiffExcerpt]:
    change, start, stop = excerpt
    while start < stop:
        fits = change.tokens(start, stop) <= room
        piece = DiffExcerpt(change, start, stop if fits else min(stop, change.cut(start, room)))
        if piece.span:
            yield piece
        start = piece.stop


SURROUNDINGS_TOKENS = 1200  # The most that a request spends on the functions around its changes.
_SURROUNDINGS_SHARE = 0.1  # Of a full request's room, kept free for them.
_LEAST_ROOM = 100
_MANY_JOBS = 24
_USUAL_ANSWER = 300


class PlannedRequest(NamedTuple):
    part: ExcerptBatch
    lane: RateLimiter
    reason: str  # Why that model.
    frame: PromptFrame
    ceiling: int  # The lane's, when the job was cut to it.
    prompt_tokens: int  # At most.
    answer_tokens: int
    roomy: bool
    retried: bool = False

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.answer_tokens

    @property
    def is_possible(self) -> bool:
        return self.tokens <= self.ceiling and not self.lane.closed

    def again(self) -> "PlannedRequest":
        """A second try, with more room for the answer where there is any."""
        spare = 0 if self.roomy else max(0, self.ceiling - self.tokens)
        return self._replace(retried=True, answer_tokens=self.answer_tokens + min(spare, self.answer_tokens))


class RequestPlanner:
    """Making one, and `ask`, block on reading files."""

    def __init__(
        self, server: Provider, target: Target, briefing: PromptMemory, todo: Sequence[DiffExcerpt]
    ) -> None:
        self._target, self._briefing = target, briefing
        self._routes = {change: route(change.file, briefing) for change in {it.change for it in todo}}
        conventions = {name: text for name in CONVENTION_FILES if (text := self._read(name, "old"))}
        self._background = ChangeBackground(*title_and_description(target), conventions)
        self.server = server
        self.lanes = {model: RateLimiter(model, server.settings.context_tokens) for model in server.models}

    def first_jobs(self, excerpts: Sequence[DiffExcerpt]) -> list[PlannedRequest]:
        """For a very large change, hope for high limits: being wrong costs a refusal, which is free."""
        if len(jobs := self.jobs(excerpts)) <= _MANY_JOBS:
            return jobs
        for lane in self.lanes.values():
            lane.assumed = LARGEST_TOKENS
        return self.jobs(excerpts)

    def jobs(self, excerpts: Sequence[DiffExcerpt]) -> list[PlannedRequest]:
        """Riskiest first. A job that cannot be made to fit is larger than its ceiling."""
        strong, plain = (self.lanes[model] for model in self.server.models)
        risky = [it for it in excerpts if self._routes[it.change].strong or strong is plain]
        simple = [it for it in excerpts if not self._routes[it.change].strong and strong is not plain]
        apart = self._jobs(risky, strong) + self._jobs(simple, plain)
        if risky and len(apart) > 1 and apart[-1].lane is plain and apart[-2].lane is strong:
            # A little plain change can ride along with the strong model for less than a request of its own.
            together = self._jobs(excerpts, strong)
            return min(apart, together, key=lambda jobs: sum(self.cost(job, _USUAL_ANSWER) for job in jobs))
        return apart

    def with_more_room(self, job: PlannedRequest) -> list[PlannedRequest]:
        """The second try after a cut-off: a higher limit for the answer, or else less code to answer for."""
        jobs = self.roomy(job)
        if len(jobs) == 1 and jobs[0].answer_tokens <= job.answer_tokens * 1.2:
            jobs = self._jobs(job.part.excerpts, job.lane, roomy=True, most=int(job.part.tokens * 0.6))
        return [each._replace(retried=True) for each in jobs]

    def roomy(self, job: PlannedRequest) -> list[PlannedRequest]:
        jobs = self._jobs(job.part.excerpts, job.lane, roomy=True)
        return [each._replace(retried=job.retried) for each in jobs]

    def halves(self, job: PlannedRequest) -> list[PlannedRequest]:
        excerpts, half = job.part.excerpts, len(job.part.excerpts) // 2
        return self._jobs(excerpts[:half], job.lane) + self._jobs(excerpts[half:], job.lane)

    def cost(self, job: PlannedRequest, answer_tokens: int | None = None) -> float:
        """By default, the most that it can cost. An unknown price counts as nothing."""
        return self.server.cost(job.lane.model, job.prompt_tokens, answer_tokens or job.answer_tokens) or 0

    def ask(self, job: PlannedRequest) -> ChatRequest:
        spare = job.prompt_tokens - job.frame.tokens - job.part.tokens
        excerpts = []
        for done, excerpt in enumerate(job.part.excerpts):
            share = spare // (len(job.part.excerpts) - done)
            whole = self._read(excerpt.path, "new") if share > 10 and _wants_surroundings(excerpt) else None
            hidden = masked(self._target)
            excerpts.append(
                hidden.borrowed(render_excerpt(excerpt, whole, share, hidden.file(excerpt.change.file)))
            )
            spare -= estimate_tokens(excerpts[-1]) - excerpt.tokens
        # Reasoning is paid from the answer's room, and is what a cut-off answer usually ran out on.
        effort: Effort = "medium" if job.part.route.strong and not (job.retried or job.roomy) else "low"
        data = job.frame.around(excerpts)
        return ChatRequest(
            job.lane.model, job.frame.system, [data], job.answer_tokens, structured=True, effort=effort
        )

    def _jobs(
        self,
        excerpts: Sequence[DiffExcerpt],
        lane: RateLimiter,
        roomy: bool = False,
        most: int = LARGEST_TOKENS,
    ) -> list[PlannedRequest]:
        """`most` is the tokens of changed code in one job."""
        if not excerpts:
            return []
        roomy = roomy or lane.reasons_at_length
        ceiling, answer = lane.sizes(roomy)
        around = frame(self._briefing, self._background, ceiling - answer)
        room = max(_LEAST_ROOM, ceiling - answer - around.tokens)
        for_changes = min(int(room * (1 - _SURROUNDINGS_SHARE)), max(most, _LEAST_ROOM))
        jobs = []
        for part in pack(excerpts, self._routes, for_changes):
            prompt = around.tokens + part.tokens
            if any(map(_wants_surroundings, part.excerpts)):
                prompt += max(0, min(room - part.tokens, SURROUNDINGS_TOKENS))
            reason = part.route.reason if len(self.lanes) > 1 else "your chosen model"
            allowed = max(answer, min(ceiling - prompt, ROOMY_ANSWER)) if roomy else answer
            jobs.append(PlannedRequest(part, lane, reason, around, ceiling, prompt, allowed, roomy))
        return jobs

    def _read(self, path: str, side: Side) -> str | None:
        try:
            return self._target.tree.read(path, side)
        except Unavailable:  # Context is a help, and the change can be reviewed without it.
            return None


def _wants_surroundings(excerpt: DiffExcerpt) -> bool:
    change = excerpt.change
    is_whole = change.file.status == "added" and excerpt.start == 0
    is_huge = change.tokens(0, change.size) * BYTES_PER_TOKEN > CONTEXT_BYTES
    return not (is_whole or is_huge or change.file.status == "deleted")
