import itertools
import threading

from tests.doubles.github import rate_limited
from tests.doubles.github_fixtures import FILES, NEW, OLD
from tests.doubles.server import DIE
from tests.terminal import Terminal

pytest_plugins = ["tests.doubles.github_fixtures"]

TIMEOUT = {"path": "app.py", "line": 5, "category": "error-handling", "message": "No timeout."}
HOSTILE = "[/b] [link=x]\x1b]0;owned\x07 \u202e"


async def go_to_thread(desk):
    for _ in range(40):
        if desk.desk.thread:
            return
        await desk.press("j")
    raise AssertionError(desk.text)


async def test_accepted_and_own_comments_are_previewed_then_posted_once(open_desk, repo, hub, pull):
    desk = await open_desk("#1", "--no-analyzers", "--findings", repo.findings(TIMEOUT), size=(80, 24))
    await desk.press("n", "a", "j", "j", "c")
    await desk.type("Mine.")
    await desk.press("ctrl+s", "P")
    await desk.until("2 comments on lines")
    await desk.press("r", "e")
    await desk.type("Nearly there.")
    await desk.press("ctrl+s")
    await desk.until("Request changes on acme/shop#1")
    await desk.until("Nearly there.")
    assert not hub.asked("new_review")

    answer = threading.Event()  # The second Enter must come while the review is on its way.
    hub.fail("new_review", lambda: answer.wait(30) and None, arrives=True)
    await desk.press("enter", "enter")
    answer.set()
    await desk.until("Posted a review with 2 comments")
    await desk.press("P")
    await desk.until("Nothing new to post")
    await desk.press("enter")
    [review] = pull.reviews
    assert (review.state, review.body.partition("\n")[0]) == ("CHANGES_REQUESTED", "Nearly there.")
    assert [comment["body"].partition("\n")[0] for comment in review.comments] == ["No timeout.", "Mine."]


async def test_a_moved_head_is_said_first_and_a_refusal_loses_nothing(open_desk, hub, pull):
    desk = await open_desk("#1", "--no-analyzers")
    reviewed = pull.head
    pull.push({"app.py": (OLD, "import os\n" + NEW)})
    hub.fail("new_review", rate_limited(900))
    await desk.press("P", "e")
    await desk.type("Looks right.")
    await desk.press("ctrl+s")
    await desk.until("Looks right.")
    assert desk.text.index("The head has moved") < desk.text.index("Looks right.")
    await desk.press("enter")
    await desk.until("rate limit")

    await desk.press("escape", "P")
    await desk.until("Looks right.")
    await desk.press("enter")
    await desk.until("Posted")
    assert [review.commit for review in pull.reviews] == [reviewed]


async def test_keys_typed_ahead_of_the_preview_post_nothing(open_desk, hub, pull):
    desk = await open_desk("#1", "--no-analyzers")
    answer = threading.Event()
    hub.fail("reviews", lambda: answer.wait(10) and None, arrives=True)
    await desk.press("P", "a", "enter")
    await desk.until("no preview yet")
    answer.set()
    await desk.until("Approve on")
    assert not hub.asked("new_review")


async def test_a_thread_is_answered_resolved_and_reopened(open_desk, hub, pull):
    thread = pull.thread("app.py", 5, "maintainer", f"Why here? {HOSTILE}")
    desk = await open_desk("#1", "--no-analyzers")
    await go_to_thread(desk)
    hub.fail("new_reply", DIE)
    await desk.press("c")
    await desk.type("Because.")
    await desk.press("ctrl+s")
    await desk.until("Your reply is kept")
    await desk.press("c", "ctrl+s")
    await desk.until("Your reply is on GitHub")
    assert [remark.body for remark in thread.comments[1:]] == ["Because."]
    assert "Because." in desk.text

    await desk.press("x")
    await desk.until("Resolved.")
    assert thread.resolved_by == "reviewer"
    await desk.press("x")
    await desk.until("Reopened.")
    assert thread.resolved_by is None


async def test_the_keys_say_why_they_cannot_act_on_a_local_change(open_desk, repo):
    repo.commit(files={"app.py": OLD})
    desk = await open_desk("HEAD", "--no-analyzers")
    await desk.press("P")
    await desk.until("Only a pull request can be posted to")
    await desk.press("x")
    await desk.until("Only a pull request has threads")


def test_in_a_terminal_the_inbox_opens_a_pull_request_and_posting_returns_to_it(repo, hub):
    hub.add(FILES, title=f"First {HOSTILE}").requested.add("reviewer")
    second = hub.add(FILES, title="Second", body="The description.")
    second.requested.add("reviewer")
    second.checks = {"unit": "failure"}
    with Terminal(["inbox"], cwd=repo.path) as terminal:
        terminal.wait("Second")
        terminal.send("j\r")
        for text in ("reply = get(url)", "The description.", "1 failing (unit)"):
            terminal.wait(text)
        terminal.send("Pa")
        terminal.wait("Approve on acme/shop#2")
        terminal.send("\r")
        terminal.wait("Awaiting your review")
        assert "Posted a review" in terminal.text
        terminal.send("q")
        terminal.wait("reply = get(url)")
        assert terminal.quit() == 0
    assert [review.state for review in second.reviews] == ["APPROVED"]
    assert b"\x1b]0;owned" not in terminal.raw
    assert "\u202e".encode() not in terminal.raw


def test_in_a_terminal_the_first_of_300_files_show_while_the_rest_load(repo, hub):
    pull = hub.add({f"src/m{number}.py": f"value = {number}\n" * 65 for number in range(300)})
    answer, respond, turns = threading.Event(), hub.respond, itertools.count(1)

    def only_six_until_told(request):
        if next(turns) > 6 or request.query.get("page", "1") != "1":
            answer.wait(60)
        return respond(request)

    hub.respond = only_six_until_told
    with Terminal([hub.link(pull), "--no-analyzers"], cwd=repo.path) as terminal:
        terminal.wait("value = 0")
        answer.set()
        terminal.wait("/300")
        assert terminal.quit() == 0
