"""A short exchange with the strong model."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Sequence
from contextlib import aclosing
from functools import partial
from typing import TYPE_CHECKING, Protocol

from reviewdesk.background import in_thread
from reviewdesk.errors import Unavailable
from reviewdesk.events import Usage
from reviewdesk.llm.client import (
    ChatRequest,
    Completion,
    LLMClient,
    ProviderError,
    estimate_tokens,
    truncate_to_tokens,
)
from reviewdesk.llm.providers import Provider, configured_provider
from reviewdesk.llm.rate_limiter import RateLimiter
from reviewdesk.secrets import Masked, mask, transform_masked
from reviewdesk.sources.model.answer_parser import without_thoughts
from reviewdesk.text import clean

if TYPE_CHECKING:
    from reviewdesk.config import Config


_ANSWER_TOKENS = 1000
_TRIES = 4
_LONGEST_WAIT = 65  # A minute's tokens come back within this.


class ModelAssistant:
    def __init__(self, server: Provider) -> None:
        self._server = server
        self.url = server.url

    async def answer(self, instructions: str, turns: Sequence[str]) -> tuple[str, Usage]:
        async with aclosing(await in_thread(self._server.connect)) as chat:
            if self._server.leaves_model_open:
                self._server = await self._server.resolved(chat)
            server = self._server
            lane = RateLimiter(server.models[0], server.settings.context_tokens)
            texts = await in_thread(
                lambda: [transform_masked(mask(text), clean) for text in (instructions, *turns)]
            )
            outcome = await _complete(chat, lane, texts, roomy=False)
            usage = server.usage(lane.model, "a question", outcome)
            if outcome.cut_off and not without_thoughts(outcome.text):  # Its reasoning used up the answer.
                first, outcome = outcome, await _complete(chat, lane, texts, roomy=True)
                usage = server.usage(lane.model, "a question", first, outcome)
            return _text(lane.model, outcome), usage


async def _complete(chat: LLMClient, lane: RateLimiter, texts: Sequence[Masked], roomy: bool) -> Completion:
    for _ in range(_TRIES):
        ask = _fitted(lane, texts, roomy)
        outcome = await chat.complete(ask)
        if isinstance(outcome, Completion):
            return outcome
        lane.hear(outcome, ask.tokens)
        wait = lane.opens_at(0) - time.monotonic()
        if outcome.kind not in ("busy", "too large") or wait > _LONGEST_WAIT:
            break
        await asyncio.sleep(wait)
    raise Unavailable(outcome.text)


def _text(model: str, answer: Completion) -> str:
    if not (text := without_thoughts(answer.text)):
        raise Unavailable(f"The answer of {model} was empty. Ask again.")
    return f"{mask(text)} … (cut off)" if answer.cut_off else mask(text)


def _fitted(lane: RateLimiter, texts: Sequence[Masked], roomy: bool) -> ChatRequest:
    """The longest texts give way first, so that a question is not cut for the sake of its background."""
    ceiling, answer = lane.sizes(roomy)
    answer = answer if roomy else min(_ANSWER_TOKENS, answer)
    room, fitted = ceiling - answer - 20 * len(texts), list(texts)
    for done, at in enumerate(sorted(range(len(texts)), key=lambda at: len(texts[at]))):
        fitted[at] = transform_masked(
            texts[at], partial(truncate_to_tokens, tokens=room // (len(texts) - done))
        )
        room -= estimate_tokens(fitted[at])
    return ChatRequest(lane.model, fitted[0], fitted[1:], answer)


class Assistant(Protocol):
    @property
    def url(self) -> str:
        """Where the text goes: the caller asks `may_send` about it first."""

    async def answer(self, instructions: str, turns: Sequence[str]) -> tuple[str, Usage]:
        """Answer the last of the turns, which alternate from the user's first. Raises `Unavailable`.

        It masks what it sends and what it returns, and shortens turns that the model has no room for.
        """


NO_MODEL = "No model is set. Set GROQ_API_KEY, or REVIEWDESK_BASE_URL for any OpenAI-compatible server."


def open_assistant(config: Config) -> Assistant | None:
    if not (server := configured_provider(config)):
        return None

    return ModelAssistant(server)


async def check_model(config: Config) -> str:
    """Ask each model for a word, which also proves the key and the model's name. No code is sent."""
    from contextlib import aclosing

    from reviewdesk.background import in_thread
    from reviewdesk.llm.client import ChatRequest
    from reviewdesk.secrets import mask

    if not (server := configured_provider(config)):
        raise Unavailable(NO_MODEL)
    async with aclosing(await in_thread(server.connect)) as chat:
        models = dict.fromkeys((await server.resolved(chat)).models)
        for model in models:
            outcome = await chat.complete(
                ChatRequest(model, mask("Answer in one word."), [mask("Ready?")], answer_tokens=16)
            )
            if isinstance(outcome, ProviderError) and outcome.kind != "busy":
                raise Unavailable(outcome.text)
    return f"{server.url} answers, with {' and '.join(models)}"
