"""Which model server is configured, and the source and the assistant that use it."""

from __future__ import annotations

from functools import lru_cache, partial
from typing import TYPE_CHECKING

from reviewdesk.config import env
from reviewdesk.errors import BadInput, Unavailable

if TYPE_CHECKING:
    from reviewdesk.config import Config, Price
    from reviewdesk.llm.interface import Assistant, Chat
    from reviewdesk.llm.server import Server


GROQ_URL = "https://api.groq.com"
NO_MODEL = "No model is set. Set GROQ_API_KEY, or REVIEWDESK_BASE_URL for any OpenAI-compatible server."


def open_assistant(config: Config) -> Assistant | None:
    if not (server := _server(config)):
        return None
    from reviewdesk.llm.assistant import ModelAssistant

    return ModelAssistant(server)


async def check_model(config: Config) -> str:
    """Ask each model for a word, which also proves the key and the model's name. No code is sent."""
    from contextlib import aclosing

    from reviewdesk.background import in_thread
    from reviewdesk.llm.messages import Ask, Refusal
    from reviewdesk.secrets import mask

    if not (server := _server(config)):
        raise Unavailable(NO_MODEL)
    async with aclosing(await in_thread(server.connect)) as chat:
        models = dict.fromkeys((await server.resolved(chat)).models)
        for model in models:
            outcome = await chat.complete(
                Ask(model, mask("Answer in one word."), [mask("Ready?")], answer_tokens=16)
            )
            if isinstance(outcome, Refusal) and outcome.kind != "busy":
                raise Unavailable(outcome.text)
    return f"{server.url} answers, with {' and '.join(models)}"


def _server(config: Config) -> Server | None:
    own = config.model.base_url
    if not (own or env("GROQ_API_KEY")):
        return None
    from reviewdesk.llm.server import Server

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

    def connect() -> Chat:
        from reviewdesk.llm.chat import ChatClient
        from reviewdesk.llm.dialect import GROQ, Dialect
        from reviewdesk.llm.refusals import ServerNames

        if not (key.isascii() and key.isprintable()):
            raise Unavailable(f"{key_setting} holds a character that no key has. Copy the key again.")
        for model in server.models:
            price(model)  # Loads the table here, off the event loop.
        names, timeout = ServerNames(url if own else "Groq", key_setting, url_setting), config.model.timeout
        if own:
            from reviewdesk.llm.openai import HttpTransport

            return ChatClient(names, url, partial(HttpTransport, address, key), Dialect(), timeout)
        from reviewdesk.llm.groq import GroqTransport

        return ChatClient(names, url, partial(GroqTransport, address, key), GROQ, timeout)

    server = Server(url, connect, config.model, price)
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
