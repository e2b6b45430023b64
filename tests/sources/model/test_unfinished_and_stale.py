"""Answers that must not pass for a review: unfinished reasoning, and another model's."""

import json

import pytest

from reviewdesk.llm.openai_response import models_from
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
