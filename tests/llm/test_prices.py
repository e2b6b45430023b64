import json
from functools import partial

import pytest

from reviewdesk.llm import prices
from reviewdesk.llm.prices import list_price
from reviewdesk.store.cache import Cache
from tests.doubles.groq import GroqDouble, OpenAIDouble
from tests.sources.model.conftest import CALL, NO_TIMEOUT, PLAIN

FOUND, NOTHING = json.dumps({"comments": [NO_TIMEOUT]}), '{"comments": []}'


async def test_a_local_model_has_no_list_price_and_a_users_price_wins(serve, review, home, monkeypatch):
    serve(GroqDouble())
    local = OpenAIDouble()
    local.models = (PLAIN,)
    serve(local)
    assert (await review(CALL)).usage[0].cost is None
    monkeypatch.delenv("REVIEWDESK_BASE_URL")
    (home / "config.toml").write_text(f'[prices."{PLAIN}"]\ninput = 0\noutput = 0\n')
    assert (await review(CALL)).usage[0].cost == 0


def test_list_prices_go_by_the_provider(home):
    list_price = partial(prices.list_price, Cache(str(home)))
    at_groq = list_price("https://api.groq.com/openai/v1", PLAIN)
    assert 0 < at_groq.cached < at_groq.input < at_groq.output
    assert list_price("https://api.openai.com/v1", "gpt-4o-mini") not in (None, at_groq)
    assert list_price("https://models.invalid/v1", PLAIN) is None
    assert list_price("https://api.groq.com", "unheard-of") is None


def test_a_list_price_is_kept_for_its_day_only(home):
    cache, url = Cache(str(home)), "https://api.groq.com"
    listed, key = prices.list_price(cache, url, PLAIN), f"{url} {PLAIN}"
    today, _ = json.loads(cache.get(prices.KIND, key))
    for day, expected in ((today, (9, 9, 9)), ("2020-01-01", listed)):
        cache.put(prices.KIND, key, json.dumps([day, [9, 9, 9]]))
        assert prices.list_price(cache, url, PLAIN) == expected


@pytest.mark.parametrize(
    ("url", "model", "has_price"),
    [
        ("https://api.groq.com.corp.invalid/v1", PLAIN, False),
        ("https://api.groq.com-proxy.invalid/v1", PLAIN, False),
        ("https://api.groq.community", PLAIN, False),
        ("https://corp.invalid/api.groq.com", PLAIN, False),
        ("https://api.openai.com.corp.invalid/v1", "gpt-4o-mini", False),
        ("https://api.moonshot.corp.invalid/v1", "moonshot-v1-8k", False),
        ("https://api.moonshot.ai/v1", "moonshot-v1-8k", True),
        ("https://API.Groq.com.:443/openai/v1", PLAIN, True),
        ("https://team.openai.azure.com/openai/v1", "gpt-4o-mini", True),
    ],
)
def test_only_a_providers_own_host_has_its_prices(home, url, model, has_price):
    assert (list_price(Cache(str(home)), url, model) is not None) == has_price


def test_a_model_has_its_price_under_the_name_that_gemini_lists(home):
    cache, url = Cache(str(home)), "https://generativelanguage.googleapis.com/v1beta/openai"
    assert list_price(cache, url, "models/gemini-2.5-flash").input > 0
