"""The habits of real servers and models: streams, reasoning, small windows, and errors of their own."""

import itertools
import json

import pytest
from httpx import Headers
from hypothesis import given
from hypothesis import strategies as st

from reviewdesk.cli import health
from reviewdesk.llm import rate_limiter, retry_loop
from reviewdesk.llm.assistant import check_model, open_assistant
from reviewdesk.llm.client import ChatRequest, ProviderError, ServerNames
from reviewdesk.llm.context_window import is_far_below
from reviewdesk.llm.openai_errors import ErrorResponse, classify_error
from reviewdesk.llm.openai_response import ResponseReader
from reviewdesk.sources.model.answer_parser import SCHEMA
from tests.doubles.groq import FREE_TIER, GroqDouble, OpenAIDouble, completion, piece, prompt_of, refusal
from tests.doubles.server import Response, Stream
from tests.sources.model.conftest import CALL, NO_TIMEOUT, added_rows, lines_of, module

FOUND, NOTHING = json.dumps({"comments": [NO_TIMEOUT]}), '{"comments": []}'
ASK = ChatRequest("model", "system", ["change"], 1000, SCHEMA)
END = piece(finish_reason="stop")


@pytest.fixture
def server(serve, monkeypatch):
    monkeypatch.setattr(retry_loop, "_PAUSE_AFTER_SERVER_ERROR", 0)
    double = serve(OpenAIDouble())
    double.comments = [NO_TIMEOUT]
    return double


def refuse_when(server, condition, response):
    usual = server.refuse
    server.refuse = lambda body: response if condition(body) else usual(body)


def limit_of(body):
    return body.get("max_tokens") or body["max_completion_tokens"]


def thinks_for(server, tokens):
    """Reasoning is paid from the answer's limit."""
    usual = server.complete

    def complete(body):
        if limit_of(body) > tokens:
            return usual(body)
        usage = {"prompt_tokens": server.count(prompt_of(body)), "completion_tokens": limit_of(body)}
        return completion("", "length", usage)

    server.complete = complete


async def test_a_slow_answer_may_take_longer_than_the_timeout(server, review):
    review.settings = {"timeout": 0.5}
    thinking = [piece(reasoning="Hm. "), 0.05] * 14
    server.script.append(Stream([*thinking, *map(piece, FOUND), END]))
    done = await review(CALL)
    assert (done.messages, done.problems) == (["No timeout."], [])


@pytest.mark.parametrize(
    ("beat", "words"),
    [
        (b": still here\n\n", "did not answer within"),
        (piece(""), "did not answer"),
        (piece("a"), "did not finish"),
    ],
)
async def test_a_stream_without_an_end_is_given_up(server, review, monkeypatch, beat, words):
    monkeypatch.setattr("reviewdesk.llm.openai_client._MAX_TIMEOUTS", 1.5)
    review.settings = {"timeout": 0.4}
    server.script.append(Stream(itertools.cycle([beat, 0.01])))
    assert words in (await review(CALL)).problems[0]


@pytest.mark.parametrize(
    "ending",
    [
        [],
        [{"error": {"message": "out of memory"}}],
        [b"data: {oops\n\n", END],
        [piece(finish_reason="error")],
    ],
    ids=["silence", "error", "rubbish", "finished by an error"],
)
async def test_a_stream_that_breaks_is_no_answer(server, review, ending):
    server.script.extend([Stream([piece(NOTHING), *ending])] * 2)
    assert "failed (200: " in (await review(CALL)).problems[0]
    assert (await review(CALL)).messages == ["No timeout."]


@given(st.text(min_size=1), st.integers(1, 60), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_an_answer_reads_the_same_however_it_arrives(text, size, newline, is_streamed):
    events = (f"data: {json.dumps(it, ensure_ascii=False)}\n\n" for it in [*map(piece, text), END])
    whole = json.dumps(completion(text).body, indent=1, ensure_ascii=False)
    body = (": hello\n\n" + "".join(events) if is_streamed else whole).replace("\n", newline).encode()
    reader = ResponseReader()
    for at in range(0, len(body), size):
        reader.feed(body[at : at + size])
    assert reader.completion(ASK, Headers(), 0).text == text


@pytest.mark.parametrize(
    ("field", "message", "also_lost"),
    [
        ("reasoning_effort", '"local-model" does not support thinking', set()),
        ("temperature", "Unsupported value: 'temperature' does not support 0.3 with this model.", set()),
        ("stream_options", "Unrecognized request argument supplied: stream_options", set()),
        ("stream", "response_format does not support streaming", {"stream_options"}),
        ("temperature", "Invalid argument.", {"reasoning_effort"}),
    ],
)
async def test_a_field_that_is_refused_is_dropped_and_the_others_stay(
    server, review, field, message, also_lost
):
    review.settings = {"parallel": 1}
    refuse_when(server, lambda body: field in body, refusal(400, None, message))
    assert not (await review({"a.py": module("a", 400)})).problems
    first, *_, last = server.bodies
    assert first.keys() - last.keys() == {field, *also_lost}
    assert sum(field in body for body in server.bodies) <= 2 < len(server.answered) + 1


async def test_groq_gets_an_effort_and_a_temperature_but_no_stream(groq, review):
    await review(CALL)
    (body,) = groq.bodies
    assert (body["reasoning_effort"], body["temperature"], "stream" in body) == ("low", 0.3, False)


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
async def test_an_answer_that_is_filed_as_reasoning_is_read(server, review, field):
    server.script.append(Stream([piece(**{field: FOUND}), END]))
    assert (await review(CALL)).messages == ["No timeout."]
    assert len(server.bodies) == 1


async def test_reasoning_alone_is_no_answer_so_the_schema_goes(server, review):
    server.script.append(Stream([piece(reasoning=f"Perhaps {NOTHING}"), END]))
    assert (await review(CALL)).messages == ["No timeout."]
    assert ["response_format" in body for body in server.bodies] == [True, False]


@pytest.mark.parametrize(("context", "thinking"), [(131_072, 12_000), (8192, 3500), (4096, 2000)])
async def test_a_model_that_reasons_at_length_gets_the_room(serve, review, context, thinking):
    server = serve(OpenAIDouble(context=context))
    thinks_for(server, thinking)
    review.settings = {"parallel": 1}
    files = {"a.py": module("a", 1000)}
    done = await review(files)
    assert (added_rows(server.answered), done.problems) == (lines_of(files), [])
    assert len(done.usage) - len(server.answered) == 2  # From then on, each request is roomy at once.


async def test_groq_says_in_its_own_way_that_reasoning_used_up_the_answer(serve, review):
    groq = serve(GroqDouble(**FREE_TIER, minute=0.01))
    error = {"code": "json_validate_failed", "failed_generation": "max completion tokens reached before..."}
    refuse_when(groq, lambda body: limit_of(body) < 4000, Response(400, {"error": error}))
    files = {"a.py": module("a", 200)}
    assert not (await review(files)).problems
    assert added_rows(groq.answered) == lines_of(files)


async def test_a_raised_limit_that_the_server_refuses_comes_down_again(server, review):
    thinks_for(server, 3500)
    refuse_when(
        server, lambda body: limit_of(body) > 8192, refusal(400, None, "max_tokens must be at most 8192")
    )
    assert (await review(CALL)).messages == ["No timeout."]


async def test_a_question_gets_more_room_too(server, review):
    thinks_for(server, 3500)
    server.answer = lambda prompt: "Hm.</think>It can hang."
    text, usage = await open_assistant(review.config()).answer("Explain.", ["Why?"])
    assert (text, usage.completion_tokens > 1000) == ("It can hang.", True)


async def test_a_cut_off_below_our_limit_reveals_the_window(server, review):
    usual = server.complete

    def complete(body):
        read = server.count(prompt_of(body))
        usage = {"prompt_tokens": read, "completion_tokens": 4000 - read}
        return completion('{"comm', "length", usage) if read > 2900 else usual(body)

    server.complete, files = complete, {"a.py": module("a", 230)}
    assert not (await review(files)).problems
    assert added_rows(server.answered) == lines_of(files)
    server.requests.clear()
    await review({"b.py": module("b", 230)})
    assert max(map(server.wanted, server.bodies)) <= 4000


@pytest.mark.parametrize("bytes_a_token", [2.3, 3, 4])
@pytest.mark.parametrize(("window", "kept"), [(4096, 2051), (4096, 4096), (2048, 1026), (3500, 1753)])
async def test_no_answer_to_a_part_of_a_prompt_is_used(server, review, bytes_a_token, window, kept):
    def size(text):
        return int(len(text) / bytes_a_token)

    server.count = lambda text: size(text) if size(text) <= window else kept
    files = {"a.py": module("a", 500)}
    assert not (await review(files)).problems
    assert added_rows(prompt for prompt in server.answered if size(prompt) <= window) == lines_of(files)


@pytest.mark.parametrize(
    ("line", "tokens"),
    [(" " * 60 + "x = 1\n", 6), ("# " + "=" * 78 + "\n", 4), ("# Сообщение пользователю\n", 6)],
)
def test_text_that_packs_well_is_not_taken_for_cut(line, tokens):
    assert not is_far_below(line * 300, 300 * tokens)


async def test_a_window_that_nothing_fits_is_stated_and_not_remembered(server, review):
    count, files = server.count, {"a.py": module("a", 200)}
    server.count = lambda text: min(count(text), 514)
    assert "larger context" in (await review(files)).problems[0]
    server.count = count
    assert not (await review(files)).problems


async def test_tokens_that_were_cached_were_read(server, review):
    usage = {"prompt_tokens": 600, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 2700}}
    server.script.append(completion(NOTHING, usage=usage))
    done = await review({"a.py": module("a", 200)})
    assert [usage.prompt_tokens for usage in done.usage] == [3300]


async def test_the_check_waits_for_a_model_that_is_loading(server, review, monkeypatch):
    monkeypatch.setattr(health, "_TIMEOUT_SECONDS", 0.01)
    server.delay = 0.1
    results = await health.examine(review.config(), "team")
    assert {result.part: result.state for result in results}["model"] == "ok"


async def test_to_the_check_a_full_answer_is_an_answer(server, review):
    message = "Could not finish the message because max_tokens or model output limit was reached."
    server.script.extend([refusal(400, None, message)] * 9)
    assert "local-model" in await check_model(review.config())


def listed(code, message, *details):
    return [{"error": {"code": code, "message": message, "details": details}}]


@pytest.mark.parametrize(
    ("status", "body", "kind", "wait", "words"),
    [
        (
            429,
            listed(429, "Quota exceeded, limit: 250000. Please retry in 49.5s."),
            "rate limited",
            49.5,
            "rate limit",
        ),
        (429, listed(429, "Quota exceeded.", {"retryDelay": "12s"}), "rate limited", 12, "rate limit"),
        (
            429,
            listed(429, "Quota exceeded.", {"quotaId": "RequestsPerDayPerProject"}),
            "model unavailable",
            0,
            "daily",
        ),
        (
            404,
            listed(404, "This model is no longer available."),
            "model unavailable",
            0,
            "no longer available",
        ),
        (400, listed(400, "API key not valid. Please pass a valid API key."), "fatal", 0, "refused the key"),
        (503, listed(503, "The model is overloaded."), "server error", 0, "overloaded"),
        (
            429,
            {"message": "Tokens per minute limit exceeded - too many tokens processed."},
            "rate limited",
            0,
            "rate",
        ),
        (429, {"error": {"message": "Please retry after 20 seconds."}}, "rate limited", 20, "rate limit"),
        (429, {"error": {"message": "(TPM): Limit 30000, Requested 45000."}}, "too large", 0, "too large"),
        (
            429,
            {"error": {"message": "Too large now: Limit 8000, Used 7000, Requested 3000"}},
            "rate limited",
            0,
            "rate",
        ),
        (200, {"error": {"code": 402, "message": "Insufficient credits"}}, "fatal", 0, "credit"),
        (403, {"error": {"message": "Your input was flagged by moderation."}}, "filtered", 0, "flagged"),
    ],
)
def test_each_providers_errors_are_understood(status, body, kind, wait, words):
    complaint = ErrorResponse.of(status, json.dumps(body).encode())
    refused = classify_error(complaint, Headers(), ServerNames("It", "KEY", "URL"), ASK)
    assert (refused.kind, refused.wait, words in refused.text) == (kind, wait, True)


def test_waiting_without_a_stated_time_outlasts_a_minute(monkeypatch):
    limiter, clock = rate_limiter.RateLimiter("model"), [0.0]
    monkeypatch.setattr(rate_limiter, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    while not limiter.closed_because:
        clock[0] = limiter.opens_at(0)
        limiter.record(ProviderError("rate limited", "Busy."), 100)
    assert 60 < clock[0] < 120


@pytest.mark.parametrize(
    "response", [refusal(400, "content_filter", "The prompt was filtered."), completion("", "content_filter")]
)
async def test_a_filter_costs_only_the_files_that_it_refuses(server, review, response):
    refuse_when(server, lambda body: "rude_0 " in prompt_of(body), response)
    polite = {f"z{number}.py": module(f"z{number}", 20) for number in range(4)}
    (problem,) = (await review({f"a{n}.py": module("rude", 150) for n in range(6)} | polite)).problems
    assert added_rows(server.answered) == lines_of(polite)
    assert "content filter" in problem
    assert "900 lines" in problem
    assert "KEY" not in problem


async def test_an_unexplained_refusal_costs_one_part_unless_it_meets_them_all(server, review):
    files = {f"m{number}.py": module(f"m{number}", 230) for number in range(20)}
    refuse_when(server, lambda body: "m0_0 " in prompt_of(body), refusal(400, None, "No."))
    assert "230 lines in m0.py" in (await review(files)).problems[0]
    server.requests.clear()
    review.settings = {"parallel": 1}
    refuse_when(server, lambda body: True, refusal(400, None, "No."))
    assert "4,600 lines" in (await review(files, fresh=True)).problems[0]
    assert len(set(server.prompts)) == 4
