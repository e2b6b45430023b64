"""What a coding agent can read and write, and what becomes of a comment that it addresses."""

import asyncio
import json
import shutil

import pytest

from reviewdesk import config
from reviewdesk.app import App, AppOptions
from reviewdesk.comments.comment import Finding
from reviewdesk.comments.records import WrittenRule
from reviewdesk.errors import BadInput
from reviewdesk.review.edits_since import unreviewed_lines
from reviewdesk.review.public_json import review_json
from tests.reviewer import Reviewer

pytest_plugins = ["tests.doubles.github_fixtures"]

PASSWORD = "Zq8vLr2TxW9mKd4B"
CODE = f'def fetch(url):\n    password = "{PASSWORD}"\n    return get(url, password)\n'
PATIENT = CODE.replace("password)", "password, timeout=5)")
TIMEOUT = {"path": "src/app.py", "line": 3, "category": "bug", "message": "No timeout."}


@pytest.fixture(autouse=True)
def change(repo):
    repo.commit(files={"README": "Shop\n"})
    repo.git("checkout", "-qb", "work")
    repo.write("src/app.py", CODE)


@pytest.fixture
def app(repo):
    return lambda: App(config.load(), AppOptions(cwd=str(repo.path)))


def test_an_agents_comment_and_reply_outlast_the_cache(cli, repo, home):
    words = ("--as", "claude", "--category", "Bug", "--severity", "high")
    added = cli.json("comment", "./src/app.py:3", f"No timeout, and {PASSWORD} leaks.", *words)
    cli("reply", added["id"], "-", "--as", "codex", stdin=f"I agree about {PASSWORD}.")
    shutil.rmtree(home / "cache")
    [comment] = Reviewer(repo)()
    assert (comment.id, comment.state, comment.report.author) == (added["id"], "open", "claude")
    assert [reply.by for reply in comment.replies] == ["codex"]
    assert not any(PASSWORD in file.read_text() for file in home.glob("teams/*/writing/*.json"))


def test_the_gate_holds_an_agents_comment_but_not_an_own_one(app):
    app().log.append([WrittenRule(by=app().person, text="No docs.", category="docs")])
    docs = Finding("src/app.py", "Add a docstring.", 1, category="docs")
    assert app().comment(docs._replace(author="claude")).state == "held"
    assert app().comment(docs).state == "accepted"


@pytest.mark.parametrize(
    ("finding", "said"),
    [
        (Finding("README", "Longer.", 1), "not part of the change"),
        (Finding("src/app.py", "Here.", 9), "no line 9"),
        (Finding("src/app.py", "Here.", 2, 9), "no line 9"),
        (Finding("src/app.py", "Here.", 3, 2), "runs forwards"),
        (Finding("src/app.py", " ", 1), "is empty"),
        (Finding("src/app.py", "Here.", 1, author=""), "a name"),
    ],
)
def test_a_comment_that_cannot_be_placed_is_refused(app, finding, said):
    with pytest.raises(BadInput, match=said):
        app().comment(finding)


def test_a_committed_file_can_be_commented_on_while_another_is_edited(app, repo):
    repo.commit()
    repo.write("README", "Shop!\n")
    comment = app().comment(Finding(str(repo.path / "src/app.py"), "No timeout.", 3))
    assert list(app().current_review().comments) == [comment.id]


def test_an_agents_comment_is_fixed_when_that_agent_says_done(app, repo):
    comment = app().comment(Finding("src/app.py", "No timeout.", 3, author="codex"))
    repo.write("src/app.py", PATIENT)
    app().reply(comment.id, "Done.", "claude")
    assert [each.changed for each in Reviewer(repo)()] == [True]
    app().reply(comment.id, "Done.", "codex")
    assert (review := Reviewer(repo))() == [] and "timeout=5" in review.latest.fixed[0].after


@pytest.mark.parametrize(("verdict", "listed"), [(None, 1), ("accept", 1), ("reject", 0)])
def test_the_json_lists_what_was_fixed_until_it_comes_back(repo, verdict, listed):
    review = Reviewer(repo)
    [comment] = review(TIMEOUT)
    if verdict:
        review.latest.decide(comment.id, verdict)
    repo.write("src/app.py", PATIENT)
    for _ in range(2):
        assert review() == []
        edit = {"before": "return get(url, password)", "after": "return get(url, password, timeout=5)"}
        assert [each["edit"] for each in review_json(review.latest)["fixed"]] == [edit] * listed
    repo.write("src/app.py", CODE)
    assert review(TIMEOUT) and not review.latest.fixed


def test_the_next_change_on_a_branch_starts_with_nothing_fixed(repo):
    review = Reviewer(repo)
    review(TIMEOUT)
    repo.write("src/app.py", PATIENT)
    review()
    repo.commit()
    repo.write("src/app.py", PATIENT + "LIMIT = 3\n")
    assert review() == [] and not review.latest.fixed


def test_unreviewed_lines_are_those_edited_since(app, repo):
    reviewed = app().load_whole(None)
    repo.write("src/app.py", "import os\n" + PATIENT)
    repo.write(".env", "A=1\n")
    assert unreviewed_lines(reviewed, app().load_whole(None)) == {"src/app.py": 2}


async def test_mcp_gives_work_and_lessons_masked_and_cannot_decide(app, repo):
    from mcp import Client

    from reviewdesk.cli.mcp_server import make_server

    review = Reviewer(repo)
    review.accept(*await asyncio.to_thread(review, TIMEOUT))
    repo.write("src/app.py", PATIENT)
    await asyncio.to_thread(review)
    repo.write(".env", "COLOUR=ultramarine\n")
    app().log.append([WrittenRule(by="a", text="No docs in Go.", category="docs", paths=("*.go",))])
    own = [app().comment(Finding(path, "Move it.", line)) for path, line in ((".env", 1), ("src/app.py", 2))]

    async with Client(make_server(app, None, "agent")) as client:

        async def call(tool, **arguments):
            text = (await client.call_tool(tool, arguments)).content[0].text
            assert PASSWORD not in text and "ultramarine" not in text
            return json.loads(text)

        tools = {tool.name for tool in (await client.list_tools()).tools}
        assert tools == {"list_comments", "add_comment", "reply", "team_rules"}
        assert (await call("add_comment", path="src/app.py", line=1, text="Rename."))["state"] == "open"
        await call("reply", id=own[1].id, text="No: it is a test's.")
        work = (await call("list_comments"))["comments"]
        assert [(it["id"], len(it["replies"])) for it in work] == [(own[0].id, 0), (own[1].id, 1)]
        learnt = await call("team_rules", paths=["src/new.py"])
        assert learnt["rules"] == [] and "timeout=5" in learnt["fixes"][0]["after"]
        assert len((await call("team_rules"))["rules"]) == 1
        refused = await client.call_tool("reply", {"id": "nothing", "text": "Done."})
        assert refused.is_error and "No comment has the id" in refused.content[0].text


def test_a_done_comment_is_posted_by_no_review(app, repo, pull):
    comment = app().comment(Finding("app.py", "Say why.", 5), "#1")
    poster = app()
    review = poster.current_review("#1")
    assert [each.id for each in poster.draft(review).comments] == [comment.id]
    app().current_review("#1").mark_done(comment)
    assert not poster.draft(review).comments
