"""Settings from `config.toml` and the environment, which wins. Credentials are never in the file."""

import os
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from reviewdesk.errors import BadInput

FORMAT_VERSION = 1
HINDSIGHT_CLOUD = "https://api.hindsight.vectorize.io"


class Price(NamedTuple):
    """Dollars for a million tokens."""

    input: float = 0.0
    output: float = 0.0
    cached: float = 0.0  # Zero means the same as input.


class ModelSettings(NamedTuple):
    provider: str = ""  # A name in llm/presets.py. It wins over the one that was chosen on the desk.
    base_url: str = ""  # The named provider's address, or without one any OpenAI-compatible server's.
    name: str = ""  # One model for everything, with no routing.
    strong: str = ""  # Empty means the one in the provider's preset.
    plain: str = ""
    context_tokens: int = 0  # Zero means that the server is left to say.
    spending_limit: float = 0.50
    request_limit: int = 100
    parallel: int = 8
    timeout: float = 120.0
    related_code: bool = True  # Whether code from outside the diff may be sent.


class MemorySettings(NamedTuple):
    url: str = ""


class GitHubSettings(NamedTuple):
    hosts: tuple[str, ...] = ()  # Enterprise hosts that may be sent their token.


class CheckSettings(NamedTuple):
    timeout: float = 300.0


class DeskSettings(NamedTuple):
    theme: str = "auto"
    split: bool = False


class Config(NamedTuple):
    home: str  # The folder for all state.
    file: str
    model: ModelSettings = ModelSettings()
    memory: MemorySettings = MemorySettings()
    github: GitHubSettings = GitHubSettings()
    check: CheckSettings = CheckSettings()
    desk: DeskSettings = DeskSettings()
    prices: Mapping[str, Price] = {}  # The user's own, which win over list prices.
    keys: Mapping[str, tuple[str, ...]] = {}  # An action's name to the keys that replace its own.


Section = TypeVar("Section", bound=NamedTuple)
_SECTIONS = ("model", "memory", "github", "check", "desk")
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text in quotes"}


def env(name: str) -> str:
    """A variable's value. One that is set to nothing counts as not set."""
    return os.environ.get(name, "").strip()


def load(provider: str = "") -> Config:
    """`provider` is the one named on the command line."""
    config = Config(*_places())
    if os.path.exists(config.file):
        try:
            config = _with_file(config)
        except (ValueError, OSError) as error:
            raise BadInput(f"Cannot use {config.file}: {error}. Correct the file and try again.") from error
    model, in_file = config.model, config.model.provider.strip().lower()
    provider = provider.strip().lower() or env("REVIEWDESK_PROVIDER").lower() or in_file
    if provider != in_file and (in_file or model.base_url):  # The file describes another server.
        model = model._replace(base_url="", name="", strong="", plain="", context_tokens=0)
    model = model._replace(
        provider=provider,
        base_url=env("REVIEWDESK_BASE_URL") or model.base_url,
        name=env("REVIEWDESK_MODEL") or model.name,
    )
    bank = (
        env("HINDSIGHT_API_URL") or config.memory.url or (HINDSIGHT_CLOUD if env("HINDSIGHT_API_KEY") else "")
    )
    return config._replace(model=model, memory=MemorySettings(bank.strip().rstrip("/")))


def unknown_name_message(name: str, known: Mapping[str, Any] | tuple[str, ...]) -> str:
    """Say that a name is wrong, and which was probably meant."""
    from difflib import get_close_matches

    nearest = get_close_matches(name.lower(), list(known), n=1, cutoff=0)
    return f"'{name}' is not known; the nearest is '{nearest[0]}'"


def _places() -> tuple[str, str]:
    # Written by hand because importing platformdirs takes a third of the time allowed for the first screen.
    if home := env("REVIEWDESK_HOME"):
        state = settings = os.path.abspath(os.path.expanduser(home))
    elif sys.platform == "darwin":
        state = settings = os.path.expanduser("~/Library/Application Support/reviewdesk")
    else:
        state = os.path.join(env("XDG_DATA_HOME") or os.path.expanduser("~/.local/share"), "reviewdesk")
        settings = os.path.join(env("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "reviewdesk")
    return state, os.path.join(settings, "config.toml")


def _with_file(config: Config) -> Config:
    import tomllib

    from reviewdesk.encoding import decode

    with open(config.file, "rb") as file:
        tables = tomllib.loads(decode(file.read()))
    if tables.pop("version", FORMAT_VERSION) != FORMAT_VERSION:
        raise ValueError(f"this release reads version {FORMAT_VERSION} only")
    changes: dict[str, Any] = {}
    for written, table in tables.items():
        name = written.lower()
        if name in _SECTIONS:
            changes[name] = _filled(getattr(config, name), table, name)
        elif name == "prices":
            prices = _table(table, name).items()
            changes[name] = {model: _filled(Price(), price, name) for model, price in prices}
        elif name == "keys":
            changes[name] = {key: _value(keys, (), key) for key, keys in _table(table, name).items()}
        else:
            settings = [f"{part}.{key}" for part in _SECTIONS for key in getattr(config, part)._fields]
            known = (*_SECTIONS, "prices", "keys") if isinstance(table, dict) else tuple(settings)
            raise ValueError(unknown_name_message(written, known))
    return config._replace(**changes)


def _table(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"'{name}' must be a table, written [{name}]")
    return value


def _filled(defaults: Section, table: Any, name: str) -> Section:
    values = {}
    for written, value in _table(table, name).items():
        key = written.lower()
        if key not in defaults._fields:
            raise ValueError(f"in [{name}], {unknown_name_message(written, defaults._fields)}")
        values[key] = _value(value, getattr(defaults, key), f"{name}.{key}")
    return defaults._replace(**values)


def _value(value: Any, default: Any, name: str) -> Any:
    if isinstance(default, tuple):
        items = value if isinstance(value, list) else [value]
        return tuple(_value(item, "", name) for item in items)
    kind = type(default)
    if type(value) is not kind and (kind, type(value)) != (float, int):
        raise ValueError(f"'{name}' must be {_KINDS[kind]}")
    if kind in (int, float) and not value >= 0:
        raise ValueError(f"'{name}' cannot be negative")
    return value
