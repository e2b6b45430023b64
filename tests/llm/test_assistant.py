import pytest

from reviewdesk.errors import Unavailable
from reviewdesk.llm import retry_loop
from reviewdesk.llm.assistant import check_model, open_assistant
from tests.doubles.groq import KEY, GroqDouble, refusal
from tests.doubles.server import Response
from tests.sources.model.conftest import STRONG


async def test_the_assistant_masks_fits_and_waits(serve, review):
    groq = serve(GroqDouble(tokens_a_minute=3000))
    groq.answer = lambda prompt: "Because it can hang."
    groq.script.append(refusal(429, "rate_limit_exceeded", "Please try again in 10ms."))
    turns = [f"{KEY}\n" + "code\n" * 50_000, "It is slow.", "Why?"]
    text, usage = await open_assistant(review.config()).answer("Explain.", turns)
    assert (text, usage.model) == ("Because it can hang.", STRONG)
    assert [message["role"] for message in groq.bodies[-1]["messages"]][1:] == ["user", "assistant", "user"]
    assert groq.answered[0].endswith("Why?")
    assert KEY not in "".join(groq.prompts)


async def test_the_check_proves_the_key_and_the_models(groq, review):
    assert STRONG in await check_model(review.config())
    groq.key = "another"
    with pytest.raises(Unavailable, match="Groq refused the key"):
        await check_model(review.config())


async def test_a_question_is_tried_once_more_after_a_server_error(groq, review, monkeypatch):
    monkeypatch.setattr(retry_loop, "_PAUSE_AFTER_SERVER_ERROR", 0)
    groq.answer = lambda prompt: "Yes."
    groq.script.extend([Response(500, "oops")] * 3)
    assistant = open_assistant(review.config())
    with pytest.raises(Unavailable, match="Groq failed"):
        await assistant.answer("Explain.", ["Why?"])
    assert len(groq.bodies) == 2
    assert (await assistant.answer("Explain.", ["Why?"]))[0] == "Yes."


@pytest.mark.parametrize(
    ("response", "tries", "words"),
    [
        (refusal(429, "rate_limit_exceeded", "Please try again in 5m."), 1, "rate limit"),
        (refusal(429, "rate_limit_exceeded", "Please try again in 1ms."), 4, "rate limit"),
        (Response(413, "Too large"), 4, "too large"),
        (refusal(400, "content_filter", "The prompt was filtered."), 1, "content filter"),
    ],
)
async def test_a_question_is_given_up_soon(groq, review, response, tries, words):
    groq.script.extend([response] * 9)
    with pytest.raises(Unavailable, match=words):
        await open_assistant(review.config()).answer("Explain.", ["Why?"])
    assert len(groq.bodies) == tries
