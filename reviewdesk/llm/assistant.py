"""A short exchange with the strong model."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import aclosing
from functools import partial

from reviewdesk.background import in_thread
from reviewdesk.errors import Unavailable
from reviewdesk.events import Usage
from reviewdesk.llm.interface import Chat
from reviewdesk.llm.messages import Ask, Completion, shortened, tokens_in
from reviewdesk.llm.rate_limiter import Lane
from reviewdesk.llm.server import Server
from reviewdesk.secrets import Masked, mask, reshaped
from reviewdesk.sources.model.reply import without_thoughts
from reviewdesk.text import clean

_ANSWER_TOKENS = 1000
_TRIES = 4
_LONGEST_WAIT = 65  # A minute's tokens come back within this.


class ModelAssistant:
    def __init__(self, server: Server) -> None:
        self._server = server
        self.url = server.url

    async def answer(self, instructions: str, turns: Sequence[str]) -> tuple[str, Usage]:
        async with aclosing(await in_thread(self._server.connect)) as chat:
            if self._server.leaves_model_open:
                self._server = await self._server.resolved(chat)
            server = self._server
            lane = Lane(server.models[0], server.settings.context_tokens)
            texts = await in_thread(lambda: [reshaped(mask(text), clean) for text in (instructions, *turns)])
            outcome = await _complete(chat, lane, texts, roomy=False)
            usage = server.usage(lane.model, "a question", outcome)
            if outcome.cut_off and not without_thoughts(outcome.text):  # Its reasoning used up the answer.
                first, outcome = outcome, await _complete(chat, lane, texts, roomy=True)
                usage = server.usage(lane.model, "a question", first, outcome)
            return _text(lane.model, outcome), usage


async def _complete(chat: Chat, lane: Lane, texts: Sequence[Masked], roomy: bool) -> Completion:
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


def _fitted(lane: Lane, texts: Sequence[Masked], roomy: bool) -> Ask:
    """The longest texts give way first, so that a question is not cut for the sake of its background."""
    ceiling, answer = lane.sizes(roomy)
    answer = answer if roomy else min(_ANSWER_TOKENS, answer)
    room, fitted = ceiling - answer - 20 * len(texts), list(texts)
    for done, at in enumerate(sorted(range(len(texts)), key=lambda at: len(texts[at]))):
        fitted[at] = reshaped(texts[at], partial(shortened, tokens=room // (len(texts) - done)))
        room -= tokens_in(fitted[at])
    return Ask(lane.model, fitted[0], fitted[1:], answer)
