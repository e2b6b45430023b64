"""A failed review never looks like a clean one."""

import gzip
import json

import pytest

from reviewdesk.errors import Unavailable
from reviewdesk.llm import retry_loop
from tests.doubles.groq import KEY, RETIRED, GroqDouble, OpenAIDouble, completion, refusal
from tests.doubles.server import DIE, DIE_MIDWAY, DRIP, FLOOD, HANG, RUBBISH, Double, Response
from tests.sources.model.conftest import CALL, NO_TIMEOUT, module

CLEAN = '{"comments": []}'
STUMBLES = {
    "dies": DIE,
    "dies midway": DIE_MIDWAY,
    "html": RUBBISH,
    "no choices": Response(200, {}),
    "500": Response(500, b"\xff\xfe oops"),
    "packed": Response(200, gzip.compress(b" " * 10**7), {"content-encoding": "gzip"}),
    "empty": completion(None),
    "prose": completion("Looks good to me!"),
    "cut off": completion(CLEAN, "length"),
    "refused as invalid": refusal(400, "json_validate_failed", "Failed to generate JSON."),
}


@pytest.fixture(params=[GroqDouble, lambda: OpenAIDouble(key=KEY)], ids=["groq", "openai"])
def server(request, serve, monkeypatch):
    monkeypatch.setattr(retry_loop, "_PAUSE_AFTER_SERVER_ERROR", 0)
    double = serve(request.param())
    double.comments = [NO_TIMEOUT]
    return double


@pytest.mark.parametrize("fault", STUMBLES.values(), ids=STUMBLES)
async def test_a_stumble_is_retried_once_and_then_stated(server, review, fault):
    server.script.extend([fault] * 3)
    (problem,) = (await review(CALL)).problems
    assert problem.isprintable()
    assert problem.endswith("Not reviewed: 3 lines in app.py.")
    assert len(server.bodies) == 2
    second = await review(CALL)
    assert (second.messages, second.problems) == (["No timeout."], [])


@pytest.mark.parametrize("fault", [HANG, DRIP])
async def test_a_server_that_never_finishes_is_given_up(server, review, fault):
    review.settings = {"timeout": 0.1}
    server.script.append(fault)
    assert "did not answer within 0.1 seconds" in (await review(CALL)).problems[0]


async def test_an_endless_reply_is_refused(server, review):
    server.script.append(FLOOD)
    assert "more than 10 MB" in (await review(CALL)).problems[0]


async def test_a_dead_server_is_named(server, review):
    server.stop()
    assert (await review(CALL)).problems[0].startswith("Cannot reach")


async def test_a_model_that_always_fails_is_not_sent_everything(server, review):
    server.answer = lambda prompt: "I cannot."
    (problem,) = (await review({"big.py": module("big", 8000)})).problems
    assert "8,000 lines" in problem
    assert len(server.bodies) < 25


async def test_what_a_cut_off_answer_did_say_is_shown(server, review):
    server.script.extend([completion(json.dumps({"comments": [NO_TIMEOUT] * 3})[:-20], "length")] * 2)
    done = await review(CALL)
    assert done.messages == ["No timeout."]
    assert "was cut off" in done.problems[0]


@pytest.mark.parametrize("status", [401, 403, 404, 500])
async def test_the_key_is_in_no_message(server, review, monkeypatch, status):
    server.key = "an-unremarkable-key"
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    server.script.extend([refusal(status, None, f"Bad header: Bearer {server.key}")] * 4)
    (problem,) = (await review(CALL)).problems
    assert server.key not in problem
    assert ("refused the key" if status == 401 else str(status)) in problem


async def test_a_redirect_is_not_followed(server, review):
    with Double() as elsewhere:
        server.script.append(Response(307, headers={"location": elsewhere.url}))
        assert "redirect" in (await review(CALL)).problems[0]
    assert not elsewhere.requests


async def test_a_password_in_the_address_is_used_but_never_shown(serve, review, monkeypatch):
    server = serve(OpenAIDouble())
    monkeypatch.setenv("REVIEWDESK_BASE_URL", server.url.replace("//", "//me:sesame@") + "/v1?code=sesame")
    server.script.append(HANG)
    review.settings = {"timeout": 0.2}
    done = await review(CALL)
    assert "sesame" not in done.problems[0] + done.sent[0].url


async def test_a_key_that_cannot_be_sent_is_named(groq, review, monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", "gsk_first\nsecond…")
    with pytest.raises(Unavailable, match="GROQ_API_KEY holds a character"):
        await review(CALL)


@pytest.mark.parametrize(("model", "words"), [(RETIRED, "has retired the model"), ("typo", "has no model")])
async def test_a_model_that_is_gone_is_named_and_not_retried(groq, review, monkeypatch, model, words):
    monkeypatch.setenv("REVIEWDESK_MODEL", model)
    assert f"{words} {model}" in (await review(CALL)).problems[0]
    assert len(groq.requests) == 1


@pytest.mark.parametrize("formats", [("json_object",), ()])
async def test_a_server_with_its_own_dialect_still_reviews(serve, review, formats):
    server = serve(OpenAIDouble(formats=formats))
    server.length_field = "max_completion_tokens"
    server.answer = lambda prompt: f"Sure!\n```json\n{json.dumps({'comments': [NO_TIMEOUT]})}\n```\nBye."
    done = await review(CALL)
    assert (done.messages, done.problems, len(done.usage)) == (["No timeout."], [], 1)
