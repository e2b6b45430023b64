"""A real, very small model behind llama.cpp. It reviews poorly, so it tests the protocol and the defences."""

import json
from contextlib import aclosing

import pytest

from reviewdesk import config
from reviewdesk.llm.assistant import check_model, open_assistant
from reviewdesk.llm.client import ChatRequest
from reviewdesk.llm.providers import configured_provider
from reviewdesk.sources.model.answer_parser import SCHEMA
from tests.live.conftest import Server
from tests.world import Cli

CODE = "import requests\n\n\ndef fetch(url):\n    return requests.get(url).json()\n"


@pytest.fixture(autouse=True)
def configured(model_url, monkeypatch, home):
    """A small window keeps a rambling answer short; the time allows for a busy CPU."""
    home.mkdir()
    (home / "config.toml").write_text("[model]\ncontext_tokens = 2048\ntimeout = 600\n")
    monkeypatch.setenv("REVIEWDESK_BASE_URL", model_url)


def review(repo):
    done = Cli(repo.path)("review", "--json", "--no-analyzers", code=None)
    return done.returncode, json.loads(done.stdout)


def test_a_review_ends_whole_and_is_kept_or_says_what_failed(repo):
    repo.commit()
    repo.write("app.py", CODE)
    code, first = review(repo)
    assert first["usage"]["requests"] >= 1
    assert first["usage"]["prompt_tokens"] > 300
    if code:  # It rambled to the end of its room, twice.
        assert (code, first["usage"]["requests"] >= 2) == (3, True)
        assert "at the second try" in first["problems"][0]
    else:
        _, second = review(repo)
        assert (second["comments"], second["usage"]["requests"]) == (first["comments"], 0)
    assert all(comment["line"] in (None, 1, 2, 3, 4, 5) for comment in first["comments"])


async def test_the_server_says_how_large_its_context_is():
    server = configured_provider(config.load())
    async with aclosing(server.connect()) as chat:
        error = await chat.complete(ChatRequest("any", "Review.", ["word 1 " * 6000], 100, SCHEMA))
    assert (error.kind, error.limits.context) == ("too large", 8192)
    assert error.counted > 8192


async def test_an_answer_that_the_window_cuts_reveals_the_window(tmp_path, monkeypatch):
    request = ChatRequest("any", "Go on counting.", [" ".join(["1 2 3 4 5 6 7 8 9"] * 55)], 1000, SCHEMA)
    with Server("model", tmp_path).running(CONTEXT_TOKENS="1024") as small:
        monkeypatch.setenv("REVIEWDESK_BASE_URL", f"{small.url}/v1")
        async with aclosing(configured_provider(config.load()).connect()) as chat:
            error = await chat.complete(request)
    assert error.kind == "too large"
    assert error.discarded.cut_off
    assert abs(error.limits.context - 1024) <= 2


async def test_it_passes_the_check_and_answers_a_question():
    assert "SmolLM2" in await check_model(config.load())
    text, usage = await open_assistant(config.load()).answer("Answer briefly.", ["What is a timeout?"])
    assert text
    assert 0 < usage.completion_tokens <= 2048 * 0.3
    assert usage.cost is None
