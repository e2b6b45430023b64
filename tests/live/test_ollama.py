"""A real Ollama, whose window is too small for the prompts here, and which does not say so."""

import asyncio
from contextlib import aclosing

import httpx
import pytest

from reviewdesk import config
from reviewdesk.llm.assistant import check_model, open_assistant
from reviewdesk.llm.client import ChatRequest
from reviewdesk.llm.providers import configured_provider
from tests.sources.model.conftest import Outcome, Reviewer, change, module

WINDOW = 2048


@pytest.fixture(autouse=True)
def configured(ollama_url, monkeypatch, home):
    home.mkdir()
    (home / "config.toml").write_text("[model]\ntimeout = 600\n")
    monkeypatch.setenv("REVIEWDESK_BASE_URL", ollama_url)


async def test_a_model_that_cannot_think_passes_the_check_and_answers(ollama_url):
    body = {"model": "smol", "messages": [{"role": "user", "content": "Hello"}], "reasoning_effort": "low"}
    assert httpx.post(f"{ollama_url}/chat/completions", json=body, trust_env=False).status_code == 400
    assert "smol" in await check_model(config.load())
    text, usage = await open_assistant(config.load()).answer("Answer briefly.", ["What is a timeout?"])
    assert text
    assert usage.completion_tokens > 0
    assert usage.cost is None


async def test_the_preset_finds_it_by_its_own_variable(ollama_url, monkeypatch):
    monkeypatch.delenv("REVIEWDESK_BASE_URL")
    monkeypatch.setenv("OLLAMA_HOST", ollama_url.removeprefix("http://").removesuffix("/v1"))
    assert "smol" in await check_model(config.load("ollama"))


async def test_a_prompt_that_it_cuts_is_refused_and_one_that_fits_is_not():
    async with aclosing(configured_provider(config.load()).connect()) as chat:
        long, short = [
            await chat.complete(ChatRequest("smol", "Review.", [module("a", n)], 4)) for n in (300, 60)
        ]
    assert (long.kind, long.limits.context) == ("too large", WINDOW)
    assert long.discarded.text  # It answered as if nothing were missing.
    assert short.is_counted
    assert 500 < short.prompt_tokens < WINDOW


async def test_a_review_that_it_cuts_is_not_kept_and_goes_on_in_smaller_parts():
    review, target, events = Reviewer(), change({"a.py": module("a", 200)}), []
    review.settings = {"parallel": 1}
    async with aclosing(review.events(target)) as running:
        while len((done := Outcome(events)).sent) < 2:
            events.append(await anext(running))
    first, second = (sent.prompt for sent in done.sent)
    assert "a_199 " in first
    assert done.usage[0].prompt_tokens <= 2 * WINDOW  # With the request that checks the count.
    assert not done.findings
    assert "a_0 " in second
    assert len(second) < len(first) / 2
    assert "a_0 " in (await review(target, dry_run=True)).sent[0].prompt


async def test_a_model_that_is_made_anew_under_its_name_is_another(ollama_url, monkeypatch):
    def make(system):
        body = {"model": "swapped", "from": "smol", "system": system, "stream": False}
        httpx.post(f"{api}/create", json=body, trust_env=False, timeout=60).raise_for_status()

    async def served():
        server = configured_provider(config.load())
        async with aclosing(server.connect()) as chat:
            return (await server.resolved(chat)).served

    api = ollama_url.removesuffix("/v1") + "/api"
    monkeypatch.setenv("REVIEWDESK_MODEL", "swapped")
    try:
        make("Be kind.")
        before = await served()
        await asyncio.sleep(1.1)  # Its dates are in whole seconds.
        assert await served() == before
        make("Be harsh.")
        assert await served() != before
    finally:
        httpx.request("DELETE", f"{api}/delete", json={"model": "swapped"}, trust_env=False)
