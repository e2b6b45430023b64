"""List prices, from the table that comes with genai-prices. Nothing is fetched."""

import re
import time
from contextlib import suppress
from urllib.parse import urlsplit

import msgspec

from reviewdesk.config import Price
from reviewdesk.store.cache import Cache

KIND = "price-1"  # The number is the stored format's version.
_SAMPLE_TOKENS = 10_000  # About a request's size: some prices rise for far longer prompts.


def list_price(cache: Cache, url: str, model: str) -> Price | None:
    """What the provider at that address charges. It is kept for the day, since the table is slow to load."""
    if not url.startswith("https://"):  # Every listed provider uses HTTPS, so skip loading the table.
        return None
    key, today = f"{url} {model}", time.strftime("%F", time.gmtime())
    with suppress(msgspec.DecodeError):
        day, price = msgspec.json.decode(cache.get(KIND, key) or "", type=tuple[str, Price | None])
        if day == today:
            return price
    price = _looked_up(url, model)
    cache.put(KIND, key, msgspec.json.encode((today, price)).decode())
    return price


def _looked_up(url: str, model: str) -> Price | None:
    from genai_prices import Usage, calc_price

    if not (provider := _provider_id(url)):
        return None
    model = model.removeprefix("models/")  # As Gemini lists its own.

    def for_a_million(usage: Usage) -> float:
        return float(calc_price(usage, model, provider_id=provider).total_price * 1_000_000 / _SAMPLE_TOKENS)

    try:
        return Price(
            input=for_a_million(Usage(input_tokens=_SAMPLE_TOKENS)),
            output=for_a_million(Usage(output_tokens=_SAMPLE_TOKENS)),
            cached=for_a_million(Usage(input_tokens=_SAMPLE_TOKENS, cache_read_tokens=_SAMPLE_TOKENS)),
        )
    except (LookupError, ValueError):
        return None


def _provider_id(url: str) -> str | None:
    """The table's patterns match an address's start, so api.groq.com.corp.example would pass for Groq."""
    from genai_prices.data_snapshot import get_snapshot

    parts = urlsplit(url)
    origin = f"https://{(parts.hostname or '').rstrip('.')}"
    for provider in get_snapshot().providers:
        if match := re.match(provider.api_pattern, origin + parts.path):
            rest_of_host = origin[match.end() :]
            # A pattern that ends in a dot leaves only the top-level domain open.
            if not rest_of_host or (match[0].endswith(".") and "." not in rest_of_host):
                return provider.id
    return None
