import json
import re

import pytest

from tests.doubles.github import TOKEN, Refusal, rate_limited, unprocessable
from tests.doubles.github_fixtures import FILES, NEW, OLD, SECRET
from tests.doubles.github_world import Review
from tests.doubles.server import DIE, HANG, RUBBISH, Response

pytest_plugins = ["tests.doubles.github_fixtures"]

TIMEOUT = {"path": "app.py", "line": 5, "category": "error-handling", "message": "No timeout."}
MAGIC = {"path": "app.py", "line": 35, "category": "bug", "message": "The digits are swapped."}


@pytest.fixture
def accept(command, repo, pull):
    """Review with some findings, and accept them all but those left open."""

    def run(*findings, leave=()):
        report = command("review", "#1", "--no-analyzers", "--findings", repo.findings(*findings), "--json")
        ids = {comment["message"]: comment["id"] for comment in json.loads(report)["comments"]}
        for message in set(ids) - {finding["message"] for finding in leave}:
            command("decide", ids[message], "accept")
        return ids

    return run


def first_lines(review):
    return [comment["body"].partition("\n")[0] for comment in review.comments]


def test_the_real_command_previews_then_posts_only_what_was_accepted(cli, command, accept, hub, pull):
    undecided = {"path": "notes.txt", "line": 1, "message": "Undecided."}
    ids = accept(
        TIMEOUT | {"end_line": 6, "suggestion": "body = fetch(url)"},
        MAGIC,
        undecided,
        leave=[MAGIC, undecided],
    )
    command("decide", ids[MAGIC["message"]], "reject")
    preview = command("post", hub.link(pull), "--request-changes")
    assert not hub.asked("new_review")

    assert (
        "Posted a review with 1 comment" in cli("post", hub.link(pull), "--request-changes", "--yes").stdout
    )
    [review] = pull.reviews
    [comment] = review.comments
    assert (review.state, review.commit) == ("CHANGES_REQUESTED", pull.head)
    assert (comment["start_line"], comment["line"], comment["side"]) == (5, 6, "RIGHT")
    assert "No timeout.\n\n```suggestion\nbody = fetch(url)\n```" in comment["body"]
    seen = re.sub(r"<!--.*-->|</?sub>", "", f"{review.body}\n{comment['body']}")
    assert all(line in preview for line in seen.split("\n"))
    assert "reviewdesk:1" not in preview
    assert not [text for text in ("Undecided", "swapped") if text in str(review)]


def test_what_cannot_be_anchored_goes_into_the_body(command, accept, pull):
    accept(
        {"path": "app.py", "line": 20, "message": "Between the hunks.", "suggestion": "step_20 = 0"},
        {"path": "elsewhere.py", "message": "Not in the diff."},
        {"path": "app.py", "line": 5, "side": "old", "message": "Still used.", "suggestion": "step_5 = 5"},
    )
    command("post", "#1", "--yes")
    [review] = pull.reviews
    assert all(text in review.body for text in ("Between the hunks.", "Not in the diff.", "`elsewhere.py`"))
    assert [(comment["side"], comment["line"]) for comment in review.comments] == [("LEFT", 5)]
    assert "```suggestion" not in str(review)


def test_an_anchor_that_only_github_refuses_loses_no_comment(command, accept, hub, pull):
    accept(TIMEOUT, MAGIC)
    hub.fail("new_review", unprocessable("Line could not be resolved").response)
    assert "all went into the body" in command("post", "#1", "--yes")
    [review] = pull.reviews
    assert all(text in review.body for text in ("app.py:5", "No timeout.", "app.py:35", "swapped"))


def test_no_secret_mention_or_image_is_posted(command, accept, pull):
    message = f"@boss, {SECRET} leaks ![](https://tracker.example/p.png) \x1b[2J"
    accept(TIMEOUT | {"message": message, "suggestion": f'get(url, token="{SECRET}")'})
    printed = command("post", "#1", "--yes", "--body", f"Thanks @author. Revoke {SECRET}")
    sent = pull.reviews[0].body + pull.reviews[0].comments[0]["body"]
    assert not [text for text in (SECRET, "@boss", "![", "\x1b", "```suggestion") if text in sent]
    assert "Thanks @author." in sent
    assert "The suggestion at app.py:5 is left out" in printed


def test_posting_again_sends_only_what_is_new(command, accept, pull):
    ids = accept(TIMEOUT, MAGIC, leave=[MAGIC])
    command("post", "#1", "--yes", "--body", "A first look.")
    assert "Nothing new to post" in command("post", "#1", "--yes", "--body", "A first look.")
    command("decide", ids[MAGIC["message"]], "accept")
    command("post", "#1", "--yes", "--body", "A first look.")
    assert [first_lines(review) for review in pull.reviews] == [["No timeout."], ["The digits are swapped."]]
    assert "A first look." not in pull.reviews[1].body


def test_another_machine_makes_no_duplicate_even_after_a_push(command, accept, pull, tmp_path, monkeypatch):
    accept(TIMEOUT)
    command("post", "#1", "--yes")
    pull.reviews[:0] = [Review("maintainer", "COMMENTED", pull.head, "Noise.") for _ in range(120)]
    pull.push({"app.py": (OLD, "import os\n" + NEW)})
    monkeypatch.setenv("REVIEWDESK_HOME", str(tmp_path / "laptop"))
    monkeypatch.setenv("REVIEWDESK_TEAM", "another name")
    accept(TIMEOUT | {"line": 6})
    assert "Already posted: 1 comment" in command("post", "#1", "--yes")
    assert len(pull.reviews) == 121


def test_a_copied_mark_does_not_silence_a_comment(command, accept, pull):
    accept(TIMEOUT)
    command("post", "#1", "--yes")
    pull.reviews[0].author = "author"
    command("post", "#1", "--yes")
    assert [review.author for review in pull.reviews] == ["author", "reviewer"]


def test_a_stance_is_sent_when_it_changes_and_only_then(command, pull):
    for stance in ("approve", "approve", "request-changes", "approve", "comment"):
        command("post", "#1", "--yes", f"--{stance}")
    assert [review.state for review in pull.reviews] == ["APPROVED", "CHANGES_REQUESTED", "APPROVED"]


def test_an_apps_token_posts_once_too(command, accept, hub, pull):
    hub.tokens[TOKEN] = "actions[bot]"
    accept(TIMEOUT)
    command("post", "#1", "--yes")
    command("post", "#1", "--yes")
    assert len(pull.reviews) == 1


@pytest.mark.parametrize("fault", [Response(502), HANG, DIE, RUBBISH])
def test_a_review_that_arrived_unanswered_is_found_and_not_sent_again(fault, command, accept, hub, impatient):
    accept(TIMEOUT)
    hub.fail("new_review", fault, arrives=True)
    assert "Posted a review" in command("post", "#1", "--yes")
    assert len(hub.asked("new_review")) == 1


@pytest.mark.parametrize("arrives", [True, False])
def test_when_its_fate_is_unknown_the_next_try_settles_it(arrives, command, accept, hub, pull):
    accept(TIMEOUT)
    hub.fail("new_review", Response(502), arrives=arrives)
    hub.fail("reviews", Response(502), skip=3, times=3)
    assert "Posting again is safe" in command("post", "#1", "--yes", code=3)
    command("post", "#1", "--yes")
    assert [first_lines(review) for review in pull.reviews] == [["No timeout."]]


@pytest.mark.parametrize(
    ("refusal", "said"),
    [
        (rate_limited(1200), "rate limit"),
        (Refusal(403, "Resource not accessible by personal access token").response, "no permission"),
        (
            unprocessable("User can only have one pending review per pull request").response,
            "Submit or discard",
        ),
    ],
)
def test_a_refusal_is_explained_and_loses_nothing(refusal, said, command, accept, hub, pull):
    accept(TIMEOUT)
    hub.fail("new_review", refusal)
    assert said in command("post", "#1", "--yes", code=3)
    command("post", "#1", "--yes")
    assert [first_lines(review) for review in pull.reviews] == [["No timeout."]]


def test_refusals_that_can_be_foreseen_show_in_the_preview(command, accept, hub, pull):
    accept(TIMEOUT)
    pull.author = "reviewer"
    assert "own pull request" in command("post", "#1", "--approve")
    pull.reviews.append(Review("reviewer", "PENDING", pull.head))
    assert "pending review" in command("post", "#1", "--yes", code=3)
    assert not hub.asked("new_review")


def test_after_a_push_it_says_so_first_and_posts_against_the_reviewed_commit(command, accept, pull):
    accept(TIMEOUT)
    reviewed = pull.head
    pull.push({"app.py": (OLD, "import os\n" + NEW)})
    assert command("post", "#1").startswith("! The head has moved")
    command("post", "#1", "--yes")
    assert [(review.commit, review.comments[0]["line"]) for review in pull.reviews] == [(reviewed, 5)]


def test_after_a_force_push_the_comments_follow_their_code(command, accept, pull):
    accept(TIMEOUT)
    pull.push({"app.py": (OLD, "import os\n" + NEW)}, force=True)
    assert "force push" in command("post", "#1", "--yes", code=3)
    command("review", "#1", "--no-analyzers")
    command("post", "#1", "--yes")
    assert [(review.commit, review.comments[0]["line"]) for review in pull.reviews] == [(pull.head, 6)]


def test_what_does_not_fit_one_review_goes_into_the_next(command, accept, pull):
    accept(*({"path": "app.py", "message": f"{word} " * 1500} for word in [f"word{n}" for n in range(9)]))
    assert "did not fit" in command("post", "#1", "--yes")
    command("post", "#1", "--yes")
    assert [sum(f"word{n} " in review.body for review in pull.reviews) for n in range(9)] == [1] * 9


def test_a_bots_comment_is_decided_like_ours_and_never_posted_back(command, hub, pull):
    pull.thread("app.py", 5, "lint[bot]", "**issue (bug_risk):** The reply may be empty.")
    pull.thread("app.py", 35, "lint[bot]", "Add a docstring here.")
    pull.thread("app.py", 6, "lint[bot]", "Dealt with.", resolved_by="author")
    pull.thread("app.py", 6, "maintainer", "A person's remark.")
    command("rules", "add", "No docs comments", "--category", "docs")
    comments = json.loads(command("review", "#1", "--no-analyzers", "--json"))["comments"]
    assert [(it["source"], it["line"], it["state"]) for it in comments] == [
        ("thread", 5, "open"),
        ("thread", 35, "held"),
    ]
    command("decide", comments[0]["id"], "accept")
    assert "from other bots: 1 comment" in command("post", "#1", "--yes")
    assert pull.reviews == []


def test_only_a_pull_request_can_be_posted_to(command, hub):
    assert "not a pull request" in command("post", "HEAD", code=2)


def test_the_inbox_lists_what_awaits_me_and_what_is_mine(command, hub):
    for _ in range(101):
        hub.add(FILES, title="Hostile \x1b]0;title\x07 [b]").requested.add("reviewer")
    hub.add(FILES, title="Mine", author="reviewer")
    hub.add(FILES, title="Nothing to do with me")
    entries = json.loads(command("inbox", "--json"))
    assert [entry["own"] for entry in entries] == [False] * 101 + [True]
    assert entries[-1]["url"] == "https://github.com/acme/shop/pull/102"
    printed = command("inbox")
    assert "Awaiting your review  101" in printed
    assert "\x1b" not in printed
