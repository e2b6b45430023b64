"""Which model server is configured, and the source and the assistant that use it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

from reviewdesk.config import ModelSettings, Price, env
from reviewdesk.errors import BadInput, Unavailable
from reviewdesk.events import Usage
from reviewdesk.llm.client import Completion, LLMClient
from reviewdesk.secrets import mask
from reviewdesk.text import one_line

if TYPE_CHECKING:
    from reviewdesk.config import Config


GROQ_URL = "https://api.groq.com"


def configured_provider(config: Config) -> Provider | None:
    own = config.model.base_url
    if not (own or env("GROQ_API_KEY")):
        return None

    origin = "REVIEWDESK_BASE_URL" if env("REVIEWDESK_BASE_URL") else f"model.base_url in {config.file}"
    key_setting, url_setting = ("REVIEWDESK_API_KEY", origin) if own else ("GROQ_API_KEY", "GROQ_BASE_URL")
    address, key = own or env("GROQ_BASE_URL") or GROQ_URL, env(key_setting)
    url = _public(address, url_setting)

    @lru_cache
    def price(model: str) -> Price | None:
        from reviewdesk.llm.prices import list_price
        from reviewdesk.store.cache import Cache

        provider = url if own else GROQ_URL
        return config.prices.get(model) or list_price(Cache(config.home), provider, model)

    def connect() -> LLMClient:
        from reviewdesk.llm.openai_client import OpenAIClient
        from reviewdesk.llm.openai_errors import ServerNames
        from reviewdesk.llm.openai_request import GROQ, Dialect

        if not (key.isascii() and key.isprintable()):
            raise Unavailable(f"{key_setting} holds a character that no key has. Copy the key again.")
        for model in server.models:
            price(model)  # Loads the table here, off the event loop.
        names, timeout = ServerNames(url if own else "Groq", key_setting, url_setting), config.model.timeout
        if own:
            from reviewdesk.llm.openai_client import HttpTransport

            return OpenAIClient(names, url, partial(HttpTransport, address, key), Dialect(), timeout)
        from reviewdesk.llm.groq_transport import GroqTransport

        return OpenAIClient(names, url, partial(GroqTransport, address, key), GROQ, timeout)

    server = Provider(url, connect, config.model, price)
    return server


def _public(address: str, setting: str) -> str:
    """The address without the password or the query that it may have."""
    from urllib.parse import urlsplit

    try:
        parts = urlsplit(address)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and address.isprintable():
            parts.hostname.encode("idna")
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
    except ValueError:
        pass
    raise BadInput(f"{setting} is not a web address. Write it like http://localhost:11434/v1.")


class Provider(NamedTuple):
    url: str  # Without credentials.
    connect: Callable[[], LLMClient]  # It blocks while the client library loads, and makes no request.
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

    async def resolved(self, chat: LLMClient) -> Provider:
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

    def _named(self, offered: Mapping[str, str]) -> Provider:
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
