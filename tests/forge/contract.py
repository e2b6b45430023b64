"""What every forge must do, as stories. A subclass gives the `stage`: a double, or a real server."""

import json

import pytest

from reviewdesk import config
from reviewdesk.app import App
from reviewdesk.errors import Unavailable
from reviewdesk.forge.sending import post_reply, toggle_resolved
from tests.doubles.github_fixtures import FILES, NEW, OLD, SECRET

HANGS = {
    "path": "app.py",
    "line": 5,
    "end_line": 6,
    "message": "No timeout.",
    "suggestion": "body = fetch(url)",
}
REMOVED = {"path": "app.py", "line": 35, "side": "old", "message": "This was right."}
UNCHANGED = {"path": "app.py", "line": 8, "message": "Unused now."}
OUTSIDE = {"path": "app.py", "line": 20, "message": "Far from the change."}
# Two lines come in above, and line 35 is edited again.
PUSHED = FILES | {"app.py": (OLD, "import os\nimport sys\n" + NEW.replace("= 53", "= 54"))}


def look(link):
    return App(config.load()).load_whole(link)


def forge_of(target):
    return App(config.load()).forge(target.pull.ref)


def accept_all(command, repo, link, *findings):
    printed = command("review", link, "--no-analyzers", "--findings", repo.findings(*findings), "--json")
    for comment in json.loads(printed)["comments"]:
        command("decide", comment["id"], "accept")


class ForgeContract:
    def test_it_opens_with_its_people_checks_commits_and_conversation(self, stage):
        stage.say("author", f"Ready. <!-- hidden --> Try it with {SECRET}")
        stage.give_verdict("maintainer", "request-changes", "Do not merge.")
        first = stage.head
        stage.push(PUSHED)
        stage.report_check("unit", "failure")
        target = look(stage.link)
        pull = target.pull
        assert (target.problems, pull.gaps) == ((), ())
        assert [(file.path, file.added) for file in target.diff.files] == [("app.py", 5), ("notes.txt", 2)]
        assert (pull.author, pull.head_branch, pull.base_branch) == ("author", "topic", "main")
        assert [commit.id for commit in pull.commits] == [first, stage.head]
        assert target.author.startswith("author@")
        assert pull.checks == "1 failing (unit)"
        verdicts = [(it.reviewer, it.event) for it in pull.verdicts]
        assert verdicts == [("maintainer", "request-changes"), ("reviewer", None)]
        said = {it.author: it.body for it in pull.conversation if it.body}
        assert said["maintainer"] == "Do not merge."
        assert said["author"].startswith("Ready.  Try it")
        assert SECRET not in said["author"]
        assert target.repo.read("app.py", "old") == OLD

    def test_a_review_is_previewed_and_then_posted_once_through_a_lost_answer(self, stage, command, repo):
        accept_all(command, repo, stage.link, HANGS, REMOVED, UNCHANGED, OUTSIDE)
        words = ("post", stage.link, "--request-changes", "--body", "See below.")
        preview = command(*words)
        assert "Request changes" in preview
        assert "reviewdesk:1" not in preview
        assert stage.on_lines() == []
        stage.lose_next_answer()
        assert "Posted a review with 4 comments" in command(*words, "--yes")
        assert "Nothing new to post" in command(*words, "--yes")
        posted = stage.on_lines()
        assert [it[1:3] for it in posted] == [("new", 6), ("new", 8), ("old", 35)]
        assert "body = fetch(url)" in posted[0][3]
        [summary] = stage.summaries()
        assert "See below." in summary
        assert "Far from the change." in summary
        assert stage.verdicts() == ["request-changes"]

    def test_an_approval_is_given_once(self, stage, command):
        assert "Posted a review" in command("post", stage.link, "--approve", "--yes")
        assert "Nothing new to post" in command("post", stage.link, "--approve", "--yes")
        assert stage.verdicts() == ["approve"]

    def test_a_thread_takes_a_reply_once_and_is_resolved_or_says_why_not(self, stage):
        stage.comment("author", "app.py", 5, "Is this safe?")
        target = look(stage.link)
        forge, ref, [thread] = forge_of(target), target.pull.ref, target.pull.threads
        for _ in range(2):
            post_reply(forge, ref, thread, "Yes.")
        if stage.can_resolve:
            toggle_resolved(forge, ref, thread)
        else:
            with pytest.raises(Unavailable, match="cannot resolve"):
                toggle_resolved(forge, ref, thread)
        [thread] = look(stage.link).pull.threads
        assert [(it.author, it.body) for it in thread.replies] == [
            ("author", "Is this safe?"),
            ("reviewer", "Yes."),
        ]
        assert (thread.line, thread.resolved) == (5, stage.can_resolve)

    def test_after_a_push_threads_follow_their_code_and_nothing_is_posted_again(self, stage, command, repo):
        accept_all(command, repo, stage.link, {"path": "app.py", "line": 5, "message": "No timeout."})
        command("post", stage.link, "--yes")
        stage.comment("author", "app.py", 35, "Swapped?")
        stage.push(PUSHED)
        moved, edited = look(stage.link).pull.threads
        assert (moved.line, moved.outdated) == (7, False)
        assert (edited.line, edited.outdated, edited.code) == (None, True, "step_35 = 53")
        assert "Already posted: 1 comment" in command("post", stage.link, "--yes")
        assert len(stage.on_lines()) == 2

    def test_a_bots_thread_is_a_comment(self, stage, command):
        stage.comment(stage.bot, "app.py", 6, "The reply may not be JSON.")
        [comment] = json.loads(command("review", stage.link, "--no-analyzers", "--json"))["comments"]
        assert (comment["source"], comment["line"]) == ("thread", 6)

    def test_it_learns_once_from_members_reactions_and_refusals(self, stage, command, repo):
        accept_all(command, repo, stage.link, UNCHANGED)
        command("post", stage.link, "--yes")
        stage.react("author", 8, "-1")
        stage.react("outsider", 8, "-1")
        stage.comment(stage.bot, "app.py", 5, "Add a docstring.")
        stage.answer("author", 5, "Won't fix.")
        stage.comment(stage.bot, "app.py", 6, "The reply may not be JSON.")
        stage.react("reviewer", 6, "+1")
        first, second = (json.loads(command("learn", stage.repo_link, "--json")) for _ in range(2))
        assert (first["accepted"], first["rejected"]) == (1, 2)
        assert (second["accepted"], second["rejected"]) == (0, 0)
        assert first["team"] == look(stage.link).team

    def test_the_inbox_lists_it_by_a_name_that_opens_it(self, stage, command):
        [entry] = (it for it in json.loads(command("inbox", "--json")) if it["url"] == stage.link)
        assert (entry["author"], entry["own"]) == ("author", False)
        assert look(entry["target"]).pull.head == stage.head
