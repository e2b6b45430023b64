"""List prices, from the table that comes with genai-prices. Nothing is fetched."""

from functools import cache

from reviewdesk.config import Price

_SAMPLE_TOKENS = 10_000  # About a request's size: some prices rise for far longer prompts.


@cache
def list_price(url: str, model: str) -> Price | None:
    """What the provider at that address charges. The first call blocks while the table loads."""
    if not url.startswith("https://"):  # No provider is reached so, and a local server is spared the wait.
        return None
    from genai_prices import Usage, calc_price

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
