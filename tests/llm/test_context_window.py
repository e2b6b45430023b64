"""What a server's count of tokens does and does not say about its window."""

import json
import re
import time

import pytest

from reviewdesk.llm import rate_limiter
from reviewdesk.llm.client import Completion
from reviewdesk.store.cache import Cache
from tests.doubles.groq import OpenAIDouble, completion, prompt_of
from tests.sources.model.conftest import added_rows, lines_of, module

NOTHING = '{"comments": []}'
NUMBERS = "".join(f"r{n} = [{n**3 + 10**8}, {n**2 + 10**8}, {n + 10**8}]\n" for n in range(170))


def digit_by_digit(text):
    return len(re.findall(r"[^\w\n]?[^\W\d]{1,7}|\d| ?[^\s\w]{1,3}\n*|\s+", text))


@pytest.mark.parametrize(
    ("text", "window", "kept"),
    [(NUMBERS, 6000, 3003), (module("a", 190), 3072, 3072), (module("a", 600), 5000, 4999)],
    ids=["halved", "slightly over", "one short"],
)
async def test_a_cut_is_noticed_where_our_estimate_is_low(serve, review, text, window, kept):
    server, files = serve(OpenAIDouble()), {"a.py": text}
    server.count = lambda text: size if (size := digit_by_digit(text)) <= window else kept
    assert not (await review(files)).problems
    assert added_rows(it for it in server.answered if digit_by_digit(it) <= window) == lines_of(files)


async def test_a_count_of_the_prompt_alone_shows_a_cut(serve, review):
    server = serve(OpenAIDouble())
    server.script.append(completion(NOTHING, usage={"prompt_tokens": 1500}))
    files = {"a.py": module("a", 230)}
    assert not (await review(files)).problems
    assert added_rows(server.answered) == lines_of(files)


@pytest.mark.parametrize("first", [2048, 2051, 3000])
async def test_a_count_that_is_round_by_chance_keeps_its_answer(serve, review, first):
    server = serve(OpenAIDouble())
    server.count = lambda text: len(text) * first // len(server.prompts[0])
    (usage,) = (await review({"a.py": module("a", 150)})).usage
    assert [body["max_tokens"] > 16 for body in server.bodies] == [True, False]
    assert usage.prompt_tokens == sum(map(server.count, server.prompts))


async def test_a_round_count_above_what_the_prompt_could_have_is_no_cut(serve, review):
    server = serve(OpenAIDouble())
    server.count = lambda text: 10_000
    assert not (await review({"a.py": module("a", 20)})).problems
    assert len(server.bodies) == 1


async def test_cached_tokens_that_are_counted_apart_were_read(serve, review):
    server = serve(OpenAIDouble())

    def complete(body):
        read = len(prompt_of(body)) // 4
        usage = {"prompt_tokens": read - 1100, "completion_tokens": 5, "total_tokens": read + 5}
        return completion(NOTHING, usage=usage | {"prompt_tokens_details": {"cached_tokens": 1100}})

    server.complete = complete
    assert not (await review({"a.py": module("a", 200)})).problems
    assert len(server.bodies) == 1


def test_daily_use_does_not_keep_a_small_context_in_mind(home):
    cache, limits, learnt = Cache(str(home)), rate_limiter.RateLimiter("model"), time.time() - 3600
    cache.put(rate_limiter.KIND, "url model", json.dumps([learnt, 0, 2048]))
    limits.load(cache, "url")
    limits.record(Completion(NOTHING, False, 0, 900, 0, 5), 1500)
    limits.save(cache, "url")
    assert json.loads(cache.get(rate_limiter.KIND, "url model")) == [learnt, 0, 2048]
