"""One model's limits: how large a request may be, and when the next may go."""

import math
import time

import msgspec

from reviewdesk.llm.client import Completion, ProviderError, RateLimits
from reviewdesk.store.cache import Cache

KIND = "limits-1"  # The number is the stored format's version.

# A request's size counts its prompt and the longest answer that it allows.
USUAL_TOKENS = 8000  # It fits Groq's free tier.
LARGEST_TOKENS = 14_000  # Models skim longer prompts, and fewer parts leave less to run in parallel.
_MARGIN = 0.97
_ANSWER_SHARE = 0.28
_LONGEST_ANSWER = 3000  # It also ends a model that rambles.
# Reasoning counts as answer. After a cut-off, a request is "roomy": most of it is left to the answer.
ROOMY_ANSWER = 16_000
_ROOMY_SHARE = 0.65
_LEAST_PROMPT = 1600

_PATIENCE = 8  # Waits in a row with no answer between them. Our own backoff then outlasts a minute.
_LONGEST_WAIT = 15 * 60
_REMEMBERED_FOR = 24 * 60 * 60


class RateLimiter:
    def __init__(self, model: str, context: int = 0) -> None:
        self.model = model
        self.closed: str | None = None  # Why it takes no more requests.
        self.flying = 0  # The tokens of the requests that are under way.
        self.assumed = USUAL_TOKENS  # The limit, until the server states one.
        self._context = context
        self._allowance = RateLimits()
        self._proven = math.inf  # What refusals have shown to fit, in our own estimate of tokens.
        self._refilled_at = 0.0
        self._waits_until = 0.0
        self._waits = 0
        self._has_fitted = False  # Whether a request has been answered since the last one was too large.
        self._recalled_from: float | None = None  # When the context was learnt, if by an earlier review.
        self._cut_offs = 0  # Less the whole answers, among requests that were not roomy.

    @property
    def ceiling(self) -> int:
        """The largest request."""
        return int(min(self._limit(unstated=self.assumed), LARGEST_TOKENS))

    @property
    def answer_tokens(self) -> int:
        return min(int(self.ceiling * _ANSWER_SHARE), _LONGEST_ANSWER)

    @property
    def reasons_at_length(self) -> bool:
        """Whether cut-offs are the rule, so that every request had better be roomy."""
        return self._cut_offs >= 2

    def count_answer(self, cut_off: bool) -> None:
        self._cut_offs += 1 if cut_off else -1

    def sizes(self, roomy: bool) -> tuple[int, int]:
        """The largest request, and the part of it that is kept for the answer."""
        if not roomy:
            return self.ceiling, self.answer_tokens
        limit = self._limit(unstated=math.inf)
        most = min(ROOMY_ANSWER, limit * _ROOMY_SHARE, limit - _LEAST_PROMPT)
        answer = max(self.answer_tokens, int(most))
        return int(min(limit, self.ceiling - self.answer_tokens + answer)), answer

    def opens_at(self, tokens: int) -> float:
        """On `time.monotonic`; infinite if it depends on a request that is under way."""
        limit = self._allowance.tokens_a_minute or math.inf
        spent = self._allowance.spent if time.monotonic() < self._refilled_at else 0
        is_full = spent + self.flying + tokens > limit
        if self.flying and (is_full or self._waits):
            return math.inf
        return max(self._waits_until, self._refilled_at if is_full else 0)

    def hear(self, outcome: Completion | ProviderError, tokens: int) -> None:
        """Learn from how a request of that size ended."""
        heard, now = outcome.allowance, time.monotonic()
        if heard.tokens_a_minute:
            self._allowance = heard._replace(context=self._allowance.context)
            self._refilled_at = now + min(heard.refilled_in, 60)
        if heard.context:
            self._allowance = self._allowance._replace(context=heard.context)
            self._recalled_from = None
        if isinstance(outcome, Completion):
            self._waits, self._has_fitted = 0, True
        elif outcome.kind == "too large":
            self._has_fitted = False
            self._shrink(tokens, outcome)
        elif outcome.kind == "busy":
            self._wait(outcome, now)
        elif outcome.kind == "model gone":
            self.closed = outcome.text

    def recall(self, cache: Cache, url: str) -> None:
        try:
            at, tokens_a_minute, context = msgspec.json.decode(
                cache.get(KIND, f"{url} {self.model}") or "", type=tuple[float, int, int]
            )
        except msgspec.DecodeError:
            return
        if time.time() - at < _REMEMBERED_FOR:
            self._allowance = RateLimits(tokens_a_minute, context)
            self._recalled_from = at if context else None

    def remember(self, cache: Cache, url: str) -> None:
        if self._has_fitted:  # A limit that nothing fits would keep us from ever seeing it raised.
            at = self._recalled_from or time.time()  # Keeping within a context does not confirm it.
            limits = at, self._allowance.tokens_a_minute, self._allowance.context
            cache.put(KIND, f"{url} {self.model}", msgspec.json.encode(limits).decode())

    def _limit(self, unstated: float) -> float:
        stated = filter(None, (self._allowance.tokens_a_minute, self._allowance.context, self._context))
        return min(min(stated, default=unstated) * _MARGIN, self._proven)

    def _shrink(self, refused: int, refusal: ProviderError) -> None:
        limit = refusal.allowance.context or refusal.allowance.tokens_a_minute
        if 0 < limit < refusal.counted:
            fits = refused * limit / refusal.counted * 0.9
        else:
            fits = limit * 0.9 if 0 < limit < refused else refused * 0.6
        self._proven = min(self._proven, fits)

    def _wait(self, refusal: ProviderError, now: float) -> None:
        if now >= self._waits_until:  # Requests that were sent together count once.
            self._waits += 1
        is_trusted = refusal.wait and self._waits <= 3  # Past that, its estimates are plainly too low.
        backoff = 0 if is_trusted else 2.0 ** (self._waits - 2)
        self._waits_until = max(self._waits_until, now + max(refusal.wait, backoff))
        self._refilled_at = self._waits_until  # The server's word on this very request beats our sums.
        if self._waits >= _PATIENCE or refusal.wait > _LONGEST_WAIT:
            self.closed = refusal.text
