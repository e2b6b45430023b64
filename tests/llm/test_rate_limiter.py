import asyncio
import time

import pytest

from tests.doubles.groq import FREE_TIER, GroqDouble, OpenAIDouble, refusal
from tests.doubles.server import Response
from tests.sources.model.conftest import CALL, NO_TIMEOUT, STRONG, added_rows, change, lines_of, module


def project(files, lines):
    return {f"m{number}.py": module(f"m{number}", lines) for number in range(files)}


async def test_the_free_tier_reviews_every_line_of_a_large_change(serve, review):
    groq = serve(GroqDouble(**FREE_TIER, minute=0.1))
    files = project(8, 250)
    done = await review(files)
    assert not done.problems
    assert added_rows(groq.answered) == lines_of(files)
    assert 413 not in groq.refused
    assert any(progress.until for progress in done.progress)


async def test_a_smaller_limit_is_learnt_once_and_remembered(serve, review):
    groq = serve(GroqDouble(tokens_a_minute=4000, minute=0.03))
    files = project(1, 400)
    assert not (await review(files)).problems
    assert added_rows(groq.answered) == lines_of(files)
    assert 413 in groq.refused
    groq.refused.clear()
    assert not (await review({"next.py": module("next", 400)})).problems
    assert 413 not in groq.refused


async def test_a_server_that_counts_more_tokens_than_we_do_gets_smaller_parts(serve, review):
    groq = serve(GroqDouble(tokens_a_minute=8000, minute=0.02))
    groq.count = lambda text: len(text) // 2
    files = project(1, 600)
    assert not (await review(files)).problems
    assert added_rows(groq.answered) == lines_of(files)


async def test_a_bare_413_splits_too(groq, review):
    groq.script.append(Response(413, "<html>Request Entity Too Large</html>"))
    files = project(1, 200)
    assert not (await review(files)).problems
    assert added_rows(groq.answered) == lines_of(files)
    assert len(groq.answered) > 1


@pytest.mark.parametrize("context", [2048, 4096])
async def test_a_small_context_window_is_enough(serve, review, context):
    server = serve(OpenAIDouble(context=context))
    files = project(1, 300)
    assert not (await review(change(files, {"AGENTS.md": "Be good.\n" * 900}))).problems
    assert added_rows(server.answered) == lines_of(files)


async def test_a_server_that_silently_drops_the_overflow_is_found_out(serve, review):
    server = serve(OpenAIDouble())
    count = server.count
    server.count = lambda text: min(count(text), 4096)
    files = project(1, 500)
    assert not (await review(files)).problems
    assert added_rows(prompt for prompt in server.answered if count(prompt) < 4096) == lines_of(files)


async def test_a_window_too_small_for_anything_is_stated(serve, review):
    serve(OpenAIDouble(context=512))
    (problem,) = (await review(CALL)).problems
    assert "larger context" in problem


async def test_a_line_too_long_for_any_request_is_stated_and_the_rest_reviewed(groq, review):
    done = await review({"data.py": f"first = 1\nblob = [{'1, ' * 50_000}]\nlast = 1\n"})
    assert added_rows(groq.prompts) == ["first = 1", "last = 1"]
    assert "Not reviewed: 1 line in data.py" in done.problems[0]
    assert done.skipped == {"data.py": "over budget"}


async def test_a_wait_is_kept_to(groq, review):
    groq.comments = [NO_TIMEOUT]
    groq.script.append(refusal(429, "rate_limit_exceeded", "Please try again in 150ms."))
    done = await review(CALL)
    assert (done.messages, len(done.sent)) == (["No timeout."], 1)
    assert groq.requests[1].at >= next(progress.until for progress in done.progress if progress.until)


async def test_a_long_wait_shows_its_end_and_can_be_cancelled(groq, review):
    groq.script.append(refusal(429, "rate_limit_exceeded", "Slow down.", headers={"retry-after": 600}))
    before, events = asyncio.all_tasks(), review.events(change(CALL))
    while not (until := getattr(await anext(events), "until", None)):
        pass
    await events.aclose()
    assert until > time.monotonic() + 500
    assert (asyncio.all_tasks(), len(groq.requests)) == (before, 1)


async def test_the_daily_limit_is_named_and_what_was_finished_stays(serve, review):
    groq = serve(GroqDouble(tokens_a_day=16_000))
    files = project(4, 200)
    done = await review(files)
    assert len(done.problems) == 1
    assert f"The daily limit for {STRONG} at Groq is used up. Try again in 60 minutes" in done.problems[0]
    groq.tokens_a_day = 10**6
    await review(files)
    assert added_rows(groq.answered) == lines_of(files)


async def test_past_the_request_limit_a_no_reviews_the_riskiest(groq, review):
    review.settings = {"request_limit": 1}
    done = await review(project(2, 230) | {"zz_login.py": module("login", 230)})
    assert [question[:28] for question in review.questions] == ["This review needs 3 requests"]
    assert ["zz_login.py" in prompt for prompt in groq.prompts] == [True]
    assert done.skipped == {"m0.py": "over budget", "m1.py": "over budget"}
    assert "stopped at the limit of 1 request" in done.problems[0]


async def test_past_the_spending_limit_a_no_stays_under_it_and_a_yes_goes_on(groq, review):
    review.settings = {"spending_limit": 0.004}
    files = project(8, 230)
    done = await review(files)
    assert 0 < sum(usage.cost for usage in done.usage) <= 0.004
    assert "spending limit of $0.0040" in done.problems[0]
    review.agrees = True
    assert not (await review(files)).problems
    assert (added_rows(groq.prompts), len(review.questions)) == (lines_of(files), 2)


async def test_a_review_that_just_fits_the_limit_asks_nothing(groq, review):
    review.settings = {"request_limit": 4}
    done = await review(project(4, 230))
    assert (len(groq.requests), review.questions, done.problems) == (4, [], [])


async def test_a_very_large_change_tries_large_requests_and_falls_back(serve, review):
    groq = serve(GroqDouble(tokens_a_minute=8000, minute=0.001))
    files = project(30, 230)
    assert not (await review(files)).problems
    assert added_rows(groq.answered) == lines_of(files)
    assert 1 <= groq.refused.count(413) <= 8
