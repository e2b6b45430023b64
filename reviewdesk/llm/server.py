"""The configured model server: where it is, which models it runs and what they cost."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from reviewdesk.config import ModelSettings, Price
from reviewdesk.errors import Unavailable
from reviewdesk.events import Usage
from reviewdesk.llm.interface import Chat
from reviewdesk.llm.messages import Completion
from reviewdesk.secrets import mask
from reviewdesk.text import one_line


class Server(NamedTuple):
    url: str  # Without credentials.
    connect: Callable[[], Chat]  # It blocks while the client library loads, and makes no request.
    settings: ModelSettings
    price: Callable[[str], Price | None]  # Of a model. It is quick once `connect` has run.
    served: str = ""  # What the server says that it runs under the models' names, once it has been asked.

    @property
    def models(self) -> tuple[str, str]:
        """The strong one and the plain one."""
        return self.settings.name or self.settings.strong, self.settings.name or self.settings.plain

    @property
    def leaves_model_open(self) -> bool:
        settings = self.settings
        return bool(settings.base_url) and not settings.name and settings.strong == ModelSettings().strong

    async def resolved(self, chat: Chat) -> "Server":
        """Ask a server of one's own what it runs. If that is a single model, it needs no name."""
        if not self.settings.base_url:
            return self
        try:
            offered = await chat.models()
        except Unavailable:  # Not every server lists its models. If it is down, the request will say so.
            return self
        if not offered:
            return self
        server = self._named(offered) if self.leaves_model_open else self
        return server._replace(served="\n".join(_behind(model, offered) for model in server.models))

    def _named(self, offered: Mapping[str, str]) -> "Server":
        strong = self.settings.strong
        if set(self.models) <= set(offered):
            return self
        if len(offered) > 1 and strong not in offered:
            names = one_line(mask(", ".join(offered)))[:300]
            raise Unavailable(f"{self.url} has several models. Set REVIEWDESK_MODEL to one of them: {names}.")
        name = strong if strong in offered else one_line(next(iter(offered)))[:200]
        return self._replace(settings=self.settings._replace(name=name))

    def cost(self, model: str, prompt: int, answer: int, cached: int = 0) -> float | None:
        if (price := self.price(model)) is None:
            return None
        fresh = (prompt - cached) * price.input
        return (fresh + cached * (price.cached or price.input) + answer * price.output) / 1_000_000

    def usage(self, model: str, reason: str, *answers: Completion) -> Usage:
        tokens = sum(it.prompt_tokens for it in answers), sum(it.completion_tokens for it in answers)
        cached = sum(it.cached_tokens for it in answers)
        cost, strong_cost = (self.cost(it, *tokens, cached) for it in (model, self.models[0]))
        return Usage(model, reason, sum(it.seconds for it in answers), *tokens, cost, strong_cost)


def _behind(name: str, offered: Mapping[str, str]) -> str:
    """Ollama lists a name with its tag. llama.cpp answers with its one model, whatever the name."""
    listed = [it for it in offered if it in (name, f"{name}:latest") or len(offered) == 1]
    return f"{listed[0]} {offered[listed[0]]}" if listed else name
