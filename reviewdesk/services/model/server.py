"""The configured model server: where it is, which models it runs and what they cost."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from reviewdesk.config import ModelSettings, Price
from reviewdesk.core.errors import Unavailable
from reviewdesk.core.events import Usage
from reviewdesk.core.model.chat import Completion
from reviewdesk.core.secrets import mask
from reviewdesk.core.text import one_line
from reviewdesk.services.ports.model import Chat


class Server(NamedTuple):
    url: str  # Without credentials.
    connect: Callable[[], Chat]  # It blocks while the client library loads, and makes no request.
    settings: ModelSettings
    prices: Mapping[str, Price]

    @property
    def models(self) -> tuple[str, str]:
        """The strong one and the plain one."""
        return self.settings.name or self.settings.strong, self.settings.name or self.settings.plain

    @property
    def leaves_model_open(self) -> bool:
        settings = self.settings
        return bool(settings.base_url) and not settings.name and settings.strong == ModelSettings().strong

    @property
    def identity(self) -> tuple[str, ...]:
        """Whose answers these are, as far as can be told without a request."""
        return (self.url,) if self.leaves_model_open else self.models

    async def resolved(self, chat: Chat) -> "Server":
        """A server of one's own that has a single model needs no name for it."""
        settings = self.settings
        if not self.leaves_model_open:
            return self
        try:
            offered = await chat.models()
        except Unavailable:  # Not every server lists its models. If it is down, the request will say so.
            return self
        if not offered or set(self.models) <= set(offered):
            return self
        if len(offered) > 1 and settings.strong not in offered:
            names = one_line(mask(", ".join(offered)))[:300]
            raise Unavailable(f"{self.url} has several models. Set REVIEWDESK_MODEL to one of them: {names}.")
        name = settings.strong if settings.strong in offered else one_line(offered[0])[:200]
        return self._replace(settings=settings._replace(name=name))

    def cost(self, model: str, prompt: int, answer: int, cached: int = 0) -> float | None:
        if (price := self.prices.get(model)) is None:
            return None
        fresh = (prompt - cached) * price.input
        return (fresh + cached * (price.cached or price.input) + answer * price.output) / 1_000_000

    def usage(self, model: str, reason: str, answer: Completion) -> Usage:
        tokens = answer.prompt_tokens, answer.completion_tokens
        cost, strong_cost = (self.cost(it, *tokens, answer.cached_tokens) for it in (model, self.models[0]))
        return Usage(model, reason, answer.seconds, *tokens, cost, strong_cost)
