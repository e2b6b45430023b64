import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from graphql import build_schema, print_schema

from reviewdesk import config
from reviewdesk.errors import DeskError
from reviewdesk.forge.planning import ReviewDraft, plan_post
from reviewdesk.forge.registry import check_forges
from reviewdesk.forge.sending import post_reply, post_review, toggle_resolved
from tests.doubles.github_fixtures import SECRET, github, opened, ref_of
from tests.doubles.server import DIE, Response
from tests.made import make_comment

pytest_plugins = ["tests.doubles.github_fixtures"]


@pytest.fixture
def forge(hub):
    return github()


@pytest.fixture
def thread(pull):
    pull.thread("app.py", 5, "maintainer", "Why here?")
    return opened(pull).pull.threads[0]


def draft_on(pull, **where):
    target = opened(pull)
    return ReviewDraft(
        target.pull, target.diff, [make_comment("c1", "own", "app.py", "Mine.", state="accepted", **where)]
    )


def test_posts_that_start_together_make_one_review(forge, pull):
    draft = draft_on(pull, line=5)
    previewed = plan_post(draft, forge.status(ref_of(pull)))
    with ThreadPoolExecutor() as pool:
        receipts = list(pool.map(lambda _: post_review(forge, draft, previewed), range(4)))
    assert (len(pull.reviews), sum(bool(receipt.url) for receipt in receipts)) == (1, 1)


def test_a_push_after_the_preview_stops_the_post(forge, pull):
    draft = draft_on(pull, line=5)._replace(event="approve")
    previewed = plan_post(draft, forge.status(ref_of(pull)))
    pull.push({"app.py": "unseen = 1\n"})
    with pytest.raises(DeskError, match="changed since the preview"):
        post_review(forge, draft, previewed)
    assert pull.reviews == []


def test_a_range_across_two_hunks_goes_into_the_body(forge, pull):
    draft = draft_on(pull, line=5, end_line=35)
    post_review(forge, draft, plan_post(draft, forge.status(ref_of(pull))))
    assert (pull.reviews[0].comments, "app.py:5-35" in pull.reviews[0].body) == ([], True)


@pytest.mark.parametrize("fault", [Response(502), DIE])
def test_a_reply_is_masked_and_sent_once_whatever_becomes_of_the_answer(fault, forge, hub, pull, thread):
    hub.fail("new_reply", fault, arrives=True)
    for _ in range(2):
        answered = post_reply(forge, ref_of(pull), thread, f"Because of {SECRET}.")
    assert [reply.author for reply in answered.replies] == ["maintainer", "reviewer"]
    assert len(hub.asked("new_reply")) == 1
    assert SECRET not in pull.threads[0].comments[1].body


def test_a_reply_that_did_not_arrive_is_not_called_sent(forge, hub, pull, thread):
    hub.fail("new_reply", Response(502))
    with pytest.raises(DeskError, match="502"):
        post_reply(forge, ref_of(pull), thread, "Because.")


def test_threads_without_numbers_are_not_mistaken_for_each_other(forge, hub, pull):
    hub.schema = build_schema(re.sub(r"url: \w+!?", "", print_schema(hub.schema)))
    pull.thread("app.py", 5, "maintainer", "Why here?").say("reviewer", "Done.")
    pull.thread("app.py", 6, "maintainer", "And here?")
    _, second = forge.threads(ref_of(pull))
    with pytest.raises(DeskError, match="does not say where a reply would go"):
        post_reply(forge, ref_of(pull), second, "Done.")


def test_without_permission_a_thread_stays_as_it_is(forge, hub, pull, thread):
    hub.read_only.add("reviewer")
    with pytest.raises(DeskError, match="no permission"):
        toggle_resolved(forge, ref_of(pull), thread)
    with pytest.raises(DeskError, match="no permission"):
        post_reply(forge, ref_of(pull), thread, "Because.")


def test_the_doctor_names_the_user_and_asks_nothing_without_a_token(hub, monkeypatch):
    assert "as reviewer, by GH_TOKEN" in check_forges(config.load())
    monkeypatch.delenv("GH_TOKEN")
    monkeypatch.setenv("PATH", "")
    assert "Set GH_TOKEN" in check_forges(config.load())
    assert len(hub.requests) == 1


def test_a_server_that_does_not_name_the_user_gets_a_review_once(forge, hub, pull):
    hub.fail("user", Response(404), times=99)
    draft = draft_on(pull, line=5)
    for _ in range(2):
        post_review(forge, draft, plan_post(draft, forge.status(ref_of(pull))))
    assert len(pull.reviews) == 1


def test_another_machine_does_not_post_the_same_problem_in_other_words(forge, pull):
    def posted(*said):
        comments = [
            make_comment(key, "model", "app.py", text, line, code="get(url)", state="accepted")
            for key, line, text in said
        ]
        draft = draft_on(pull)._replace(comments=comments)
        planned = plan_post(draft, forge.status(ref_of(pull)))
        post_review(forge, draft, planned)
        return planned

    posted(("a", 5, "No timeout: a stalled server hangs the worker."))
    again = "requests.get has no timeout, so a stalled server hangs the worker forever."
    second = posted(("b", 5, again), ("c", 5, "The status is never checked."), ("d", 6, f"Also: {again}"))
    assert second.notes == ("Already posted in other words: 1 comment.",)
    assert [thread.line for thread in pull.threads] == [5, 5, 6]
