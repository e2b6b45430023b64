"""Single questions to a model, answered in prose, and the check that a model answers at all."""

from collections.abc import Sequence
from contextlib import aclosing
from functools import partial
from typing import NamedTuple

from reviewdesk.background import in_thread
from reviewdesk.config import Config
from reviewdesk.errors import Unavailable
from reviewdesk.events import Usage
from reviewdesk.llm.client import (
    ChatRequest,
    Completion,
    LLMClient,
    ProviderError,
    estimate_tokens,
    strip_reasoning,
    truncate_to_tokens,
)
from reviewdesk.llm.offers import how_to_add_model
from reviewdesk.llm.providers import Provider, configured_provider
from reviewdesk.llm.rate_limiter import RateLimiter
from reviewdesk.llm.retry_loop import RetryLoop
from reviewdesk.secrets import Masked, mask, transform_masked
from reviewdesk.text import clean

_ANSWER_TOKENS = 1000
_TOKENS_PER_MESSAGE = 20  # What a chat template adds.
# Someone is waiting for the answer, so a question gives up sooner than a review.
_MAX_TRIES = 4
_LONGEST_WAIT = 65  # A minute's tokens come back within this.


class Assistant:
    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self.url = provider.url  # Where the text goes: the caller asks `may_send` about it first.

    async def answer(
        self, instructions: str, turns: Sequence[str], *, cheap: bool = False, reason: str = "a question"
    ) -> tuple[str, Usage]:
        """Answer the last of the turns, which alternate from the user's first. Raises `Unavailable`.

        It masks what it sends and what it returns, and shortens turns that the model has no room for.
        With `cheap`, the plain model answers. `reason` is shown beside the cost.
        """
        async with aclosing(await in_thread(self.provider.connect)) as client:
            if self.provider.needs_model_name:
                self.provider = await self.provider.resolved(client)
            model, context = self.provider.models[cheap], self.provider.settings.context_tokens
            texts = await in_thread(
                lambda: [transform_masked(mask(text), clean) for text in (instructions, *turns)]
            )
            loop = _QuestionLoop(client)
            await loop.run(_fitted(RateLimiter(model, context, _MAX_TRIES, _LONGEST_WAIT), texts))
        last = loop.answers[-1]
        if not (text := mask(strip_reasoning(last.text))):
            raise Unavailable(f"The answer of {model} was empty. Ask again.")
        usage = self.provider.usage(model, reason, *loop.answers)
        return f"{text} … (cut off)" if last.cut_off else text, usage


def open_assistant(config: Config) -> Assistant | None:
    provider = configured_provider(config)
    return Assistant(provider) if provider else None


async def check_model(config: Config) -> str:
    """Ask each model for a word, which also proves the key and the model's name. No code is sent."""
    if not (provider := configured_provider(config)):
        raise Unavailable(f"No model is set. {how_to_add_model()}")
    async with aclosing(await in_thread(provider.connect)) as client:
        models = dict.fromkeys((await provider.resolved(client)).models)
        for model in models:
            outcome = await client.complete(
                ChatRequest(model, mask("Answer in one word."), [mask("Ready?")], answer_tokens=16)
            )
            if isinstance(outcome, ProviderError) and outcome.kind != "rate limited":
                raise Unavailable(outcome.text)
    return f"{provider.url} answers, with {' and '.join(models)}"


class _QuestionJob(NamedTuple):
    limiter: RateLimiter
    texts: Sequence[Masked]  # The instructions and the turns, before they were shortened.
    long_answer: bool
    request: ChatRequest
    priority: int = 0
    retried: bool = False

    @property
    def tokens(self) -> int:
        return self.request.tokens

    def again(self) -> "_QuestionJob":
        return self._replace(retried=True)


class _QuestionLoop(RetryLoop[_QuestionJob]):
    def __init__(self, client: LLMClient) -> None:
        super().__init__(client)
        self.answers: list[Completion] = []
        self._refused = 0

    async def build_request(self, job: _QuestionJob) -> ChatRequest:
        return job.request

    async def on_answer(self, job: _QuestionJob, answer: Completion) -> bool:
        self.answers.append(answer)
        if answer.cut_off and not job.long_answer and not strip_reasoning(answer.text):
            self.enqueue(_fitted(job.limiter, job.texts, long_answer=True))  # Reasoning used up the answer.
            return False
        return True

    def send_less(self, job: _QuestionJob, error: ProviderError) -> None:
        self._refused += 1
        if error.kind == "filtered" or self._refused >= _MAX_TRIES:
            self.on_failure(job, error.text)
        else:
            self.enqueue(_fitted(job.limiter, job.texts, job.long_answer))

    def on_failure(self, job: _QuestionJob, reason: str) -> None:
        raise Unavailable(reason)


def _fitted(limiter: RateLimiter, texts: Sequence[Masked], long_answer: bool = False) -> _QuestionJob:
    """The longest texts are shortened first, so that a question is not cut to keep its background."""
    max_tokens, answer = limiter.sizes(long_answer)
    answer = answer if long_answer else min(_ANSWER_TOKENS, answer)
    room, fitted = max_tokens - answer - _TOKENS_PER_MESSAGE * len(texts), list(texts)
    for done, at in enumerate(sorted(range(len(texts)), key=lambda at: len(texts[at]))):
        share = room // (len(texts) - done)
        fitted[at] = transform_masked(texts[at], partial(truncate_to_tokens, tokens=share))
        room -= estimate_tokens(fitted[at])
    return _QuestionJob(
        limiter, texts, long_answer, ChatRequest(limiter.model, fitted[0], fitted[1:], answer)
    )
