"""Reading responses: unfinished reasoning, lists of models, and token counts in odd forms."""

import json

import pytest
from httpx import Headers

from reviewdesk.llm.client import ChatRequest, RateLimits
from reviewdesk.llm.openai_response import ResponseReader, models_from, rate_limits_from
from tests.doubles.groq import OpenAIDouble, completion, piece
from tests.doubles.server import Stream
from tests.sources.model.conftest import CALL

NOTHING = '{"comments": []}'


@pytest.mark.parametrize(
    "response",
    [
        completion(f"Okay.\n<think>Perhaps {NOTHING}, but wait"),
        Stream([piece(reasoning=NOTHING), piece(finish_reason="abort")]),
        Stream([piece(reasoning=NOTHING), b"data: [DONE]\n\n"]),
    ],
)
async def test_a_draft_in_unfinished_reasoning_is_no_clean_review(serve, review, response):
    serve(OpenAIDouble()).script.extend([response] * 2)
    assert (await review(CALL)).problems


@pytest.mark.parametrize(
    ("name", "owner", "differs"),
    [
        ("coder:latest", "library", True),
        ("hf.co/acme/coder:Q4_K_M", "acme", True),
        ("acme/coder:latest", "acme", True),
        ("acme/coder:Q4_K_M", "llamacpp", False),
        ("acme/coder", "acme", False),
    ],
)
def test_only_ollamas_date_tells_a_model_from_its_successor(name, owner, differs):
    before, after = (
        models_from(json.dumps({"data": [{"id": name, "owned_by": owner, "created": date}]}).encode())
        for date in (1, 2)
    )
    assert (before != after) == differs


@pytest.mark.parametrize("written", [float, str, "{}.0".format], ids=["float", "text", "float as text"])
async def test_counts_that_are_not_json_integers_are_read(serve, review, written):
    server = serve(OpenAIDouble())
    usage = {"prompt_tokens": written(700), "completion_tokens": written(9), "total_tokens": written(709)}
    server.script.append(completion(NOTHING, usage=usage | {"prompt_tokens_details": {"cached_tokens": 0.0}}))
    done = await review(CALL)
    assert (done.problems, len(server.bodies)) == ([], 1)
    assert (done.usage[0].prompt_tokens, done.usage[0].completion_tokens) == (700, 9)


@pytest.mark.parametrize(
    "usage",
    ["n/a", [1], {"prompt_tokens_details": []}]
    + [{"prompt_tokens": it, "completion_tokens": it} for it in ("many", True, -1, 1e300, 10**30, {})],
    ids=str,
)
@pytest.mark.parametrize("is_streamed", [False, True])
def test_an_unusable_count_is_estimated_and_the_answer_kept(usage, is_streamed):
    body = json.dumps(completion("Yes.").body | {"usage": usage})
    reader = ResponseReader()
    reader.feed((f"data: {body}\n\n" if is_streamed else body).encode())
    answer = reader.completion(ChatRequest("model", "system", ["change"], 100), Headers(), 0)
    assert (answer.text, answer.prompt_tokens, answer.is_counted) == ("Yes.", 4, False)


def test_rate_limits_may_be_floats_too():
    headers = Headers({"x-ratelimit-limit-tokens": "8000.0", "x-ratelimit-remaining-tokens": "7000.0"})
    assert rate_limits_from(headers) == RateLimits(tokens_per_minute=8000, spent=1000)
