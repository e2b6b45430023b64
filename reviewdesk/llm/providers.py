"""The providers' presets, and the one that is configured: where it is, its models and what they cost."""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import NamedTuple
from urllib.parse import urlsplit

from reviewdesk.config import Config, ModelSettings, Price, env
from reviewdesk.errors import BadInput, Unavailable
from reviewdesk.events import Usage
from reviewdesk.llm.client import Completion, Endpoint, LLMClient, ServerNames
from reviewdesk.llm.openai_request import Dialect
from reviewdesk.llm.prices import list_price
from reviewdesk.secrets import mask
from reviewdesk.store.cache import Cache
from reviewdesk.text import one_line


class ProviderPreset(NamedTuple):
    name: str  # For messages. Without one, they give the address.
    url: str  # Its usual address, which also decides its list prices. Without one, the user's is used.
    url_variable: str
    key_variable: str
    strong: str
    plain: str
    open_client: Callable[[Endpoint], LLMClient]  # It imports its module late: client libraries load slowly.
    models_vary: bool = False  # Whether it runs whatever its owner has loaded, and so must be asked.


def _openai_client(dialect: Dialect, endpoint: Endpoint) -> LLMClient:
    from reviewdesk.llm.openai_client import OpenAIClient

    return OpenAIClient(endpoint, dialect)


def _groq_client(endpoint: Endpoint) -> LLMClient:
    from reviewdesk.llm.groq_transport import GroqTransport
    from reviewdesk.llm.openai_client import OpenAIClient

    # Groq does not stream under a schema, and is fast enough without.
    dialect = Dialect("max_completion_tokens", omitted=frozenset({"stream"}), may_cut_prompt=False)
    return OpenAIClient(endpoint, dialect, GroqTransport)


PRESETS = {
    "groq": ProviderPreset(
        name="Groq",
        url="https://api.groq.com",
        url_variable="GROQ_BASE_URL",
        key_variable="GROQ_API_KEY",
        strong="openai/gpt-oss-120b",
        plain="openai/gpt-oss-20b",
        open_client=_groq_client,
    ),
    "openai-compatible": ProviderPreset(
        name="",
        url="",
        url_variable="REVIEWDESK_BASE_URL",
        key_variable="REVIEWDESK_API_KEY",
        strong="openai/gpt-oss-120b",
        plain="openai/gpt-oss-20b",
        open_client=partial(_openai_client, Dialect()),
        models_vary=True,
    ),
}


class Provider(NamedTuple):
    """A preset, with the user's settings applied."""

    preset: ProviderPreset
    url: str  # Without credentials.
    settings: ModelSettings
    open_client: Callable[[], LLMClient]
    price: Callable[[str], Price | None]  # Of a model. It is quick once `connect` has run.
    served: str = ""  # The names and versions that the server gave for its models, once it has been asked.

    @property
    def models(self) -> tuple[str, str]:
        """The strong one and the plain one."""
        settings, preset = self.settings, self.preset
        return (
            settings.name or settings.strong or preset.strong,
            settings.name or settings.plain or preset.plain,
        )

    @property
    def needs_model_name(self) -> bool:
        """Whether the user chose no model, so that the server's own list decides."""
        return self.preset.models_vary and not self.settings.name and self.models[0] == self.preset.strong

    @property
    def description(self) -> str:
        """Such as "qwen3 at http://localhost:8080/v1"."""
        routed = "the default model" if self.preset.models_vary else " and ".join(self.models)
        return f"{self.settings.name or routed} at {self.url}"

    def connect(self) -> LLMClient:
        """It blocks while the client's library and the price table load, and makes no request."""
        client = self.open_client()
        for model in self.models:
            self.price(model)
        return client

    async def resolved(self, client: LLMClient) -> "Provider":
        """Ask a server whose models vary what it runs. If that is a single model, it needs no name."""
        if not self.preset.models_vary:
            return self
        try:
            offered = await client.models()
        except Unavailable:  # Not every server lists its models. If it is down, the request will say so.
            return self
        if not offered:
            return self
        provider = self._with_model_from(offered) if self.needs_model_name else self
        return provider._replace(served="\n".join(_name_and_version(it, offered) for it in provider.models))

    def cost(self, model: str, prompt: int, answer: int, cached: int = 0) -> float | None:
        """In dollars, for so many tokens. None if the price is unknown."""
        if (price := self.price(model)) is None:
            return None
        fresh = (prompt - cached) * price.input
        return (fresh + cached * (price.cached or price.input) + answer * price.output) / 1_000_000

    def usage(self, model: str, reason: str, *answers: Completion) -> Usage:
        tokens = sum(it.prompt_tokens for it in answers), sum(it.completion_tokens for it in answers)
        cached = sum(it.cached_tokens for it in answers)
        cost, strong_cost = (self.cost(it, *tokens, cached) for it in (model, self.models[0]))
        return Usage(model, reason, sum(it.seconds for it in answers), *tokens, cost, strong_cost)

    def _with_model_from(self, offered: Mapping[str, str]) -> "Provider":
        strong = self.models[0]
        if set(self.models) <= set(offered):
            return self
        if len(offered) > 1 and strong not in offered:
            names = one_line(mask(", ".join(offered)))[:300]
            raise Unavailable(f"{self.url} has several models. Set REVIEWDESK_MODEL to one of them: {names}.")
        name = strong if strong in offered else one_line(next(iter(offered)))[:200]
        return self._replace(settings=self.settings._replace(name=name))


def configured_provider(config: Config) -> Provider | None:
    if not (preset := _chosen_preset(config.model)):
        return None
    address, url_setting = env(preset.url_variable) or preset.url, preset.url_variable
    if not address:
        address, url_setting = config.model.base_url, f"model.base_url in {config.file}"
    url = _without_credentials(address, url_setting)
    names = ServerNames(preset.name or url, preset.key_variable, url_setting)
    endpoint = Endpoint(address, env(preset.key_variable), config.model.timeout, names)

    @lru_cache
    def price(model: str) -> Price | None:
        return config.prices.get(model) or list_price(Cache(config.home), preset.url or url, model)

    return Provider(preset, url, config.model, lambda: preset.open_client(endpoint), price)


def _chosen_preset(settings: ModelSettings) -> ProviderPreset | None:
    if settings.base_url:
        return PRESETS["openai-compatible"]
    groq = PRESETS["groq"]
    return groq if env(groq.key_variable) else None


def _without_credentials(address: str, setting: str) -> str:
    """The address without the password or the query that it may have."""
    try:
        parts = urlsplit(address)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and address.isprintable():
            parts.hostname.encode("idna")
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
    except ValueError:
        pass
    raise BadInput(f"{setting} is not a web address. Write it like http://localhost:11434/v1.")


def _name_and_version(name: str, offered: Mapping[str, str]) -> str:
    """Ollama lists a name with its tag. llama.cpp answers with its one model, whatever the name."""
    listed = [it for it in offered if it in (name, f"{name}:latest") or len(offered) == 1]
    return f"{listed[0]} {offered[listed[0]]}" if listed else name
