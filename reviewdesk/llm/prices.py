"""List prices, from the table that comes with genai-prices. Nothing is fetched."""

import time
from contextlib import suppress

import msgspec

from reviewdesk.config import Price
from reviewdesk.store.cache import Cache

KIND = "price-1"  # The number is the stored format's version.
_SAMPLE_TOKENS = 10_000  # About a request's size: some prices rise for far longer prompts.


def list_price(cache: Cache, url: str, model: str) -> Price | None:
    """What the provider at that address charges. It is kept for the day, since the table is slow to load."""
    if not url.startswith("https://"):  # No provider is reached so, and a local server is spared the wait.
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

    model = model.removeprefix("models/")  # As Gemini lists its own.

    def for_a_million(usage: Usage) -> float:
        return float(calc_price(usage, model, provider_api_url=url).total_price * 1_000_000 / _SAMPLE_TOKENS)

    try:
        return Price(
            input=for_a_million(Usage(input_tokens=_SAMPLE_TOKENS)),
            output=for_a_million(Usage(output_tokens=_SAMPLE_TOKENS)),
            cached=for_a_million(Usage(input_tokens=_SAMPLE_TOKENS, cache_read_tokens=_SAMPLE_TOKENS)),
        )
    except (LookupError, ValueError):
        return None
