"""Comments and decisions stay with their own code, over several reviews."""

import json
import shutil
import sqlite3
import zlib
from contextlib import closing

import pytest

from reviewdesk.comments.comment import Finding
from reviewdesk.store.review_state import CommentEdit
from tests.reviewer import Reviewer

CALL = "    subprocess.run(cmd, shell=True)\n"
CLEAN = f'def clean():\n    cmd = "make clean"\n{CALL}'
VIEW = f"def view(request):\n    cmd = request.path\n{CALL}"


@pytest.fixture
def review(repo):
    repo.commit("Base", {"README.md": "shop\n"})
    repo.git("checkout", "-qb", "work")
    return Reviewer(repo)


def on(line, severity="low", category="style", message="Pass a list."):
    return {"path": "a.py", "line": line, "message": message, "severity": severity, "category": category}


def states(comments):
    return [(comment.line, comment.state) for comment in comments]


def reject(review, comment):
    review.latest.decide(comment.id, "reject", "once")


def next_branch(repo):
    repo.commit()
    repo.git("checkout", "-qB", "main")
    repo.git("checkout", "-qb", "later")


@pytest.mark.parametrize("later", [False, True], ids=["same review", "later review"])
@pytest.mark.parametrize(
    ("text", "kept", "copy"),
    [(VIEW + CLEAN, 6, 3), (CLEAN + VIEW, 3, 6), (CLEAN.replace(":\n", f":\n{CALL}", 1), 4, 2)],
    ids=["above", "below", "same function"],
)
def test_a_rejection_does_not_reach_a_copy_of_its_line(review, repo, later, text, kept, copy):
    repo.write("a.py", CLEAN)
    reject(review, *review(on(3)))
    if later:
        next_branch(repo)
    repo.write("a.py", text)
    now = dict(states(review(on(kept), on(copy), spec="a.py" if later else None)))
    assert now == {kept: "held" if later else "rejected", copy: "open"}


def test_a_decision_does_not_pass_to_a_function_that_takes_its_place(review, repo):
    repo.write("a.py", CLEAN)
    review.accept(*review(on(3)))
    repo.write("a.py", VIEW)
    assert states(review(on(3))) == [(3, "open")]


@pytest.mark.parametrize("analyzers", [True, False])
def test_a_rejection_does_not_reach_another_secret(review, repo, analyzers):
    def comments(token):
        repo.write("a.py", f'TOKEN = "ghp_{token * 9}"\n')
        return review(no_analyzers=False) if analyzers else review(on(1))

    reject(review, *comments("a1B2"))
    assert states(comments("a1B2")) == [(1, "rejected")]
    assert states(comments("z9Y8")) == [(1, "open")]


@pytest.mark.parametrize(
    ("before", "after", "line", "state"),
    [
        (CLEAN, CLEAN.replace('"make clean"', "input()"), 3, "open"),
        ("@admin\n" + CLEAN, "@public\n" + CLEAN, 4, "open"),
        ('cmd = "ls"\nrun(cmd)\n', "cmd = input()\nrun(cmd)\n", 2, "open"),
        ('cmd = "ls"\ndef f():\n    run(cmd)\n', "cmd = input()\ndef f():\n    run(cmd)\n", 3, "open"),
        (CLEAN, CLEAN + "\n\n# Another.\ndef other():\n    pass\n", 3, "rejected"),
        ('cmd = "ls"\nrun(cmd)\n', 'cmd = "ls"\nrun(cmd)\nlimit = 3\n', 2, "rejected"),
    ],
)
def test_a_serious_rejection_lapses_with_what_it_rested_on(review, repo, before, after, line, state):
    repo.write("a.py", before)
    reject(review, *review(on(line, "high", "security")))
    repo.write("a.py", after)
    [comment] = review(on(line, "high", "security"))
    assert (comment.state, bool(comment.judgement.remark)) == (state, state == "open")


def test_a_changed_comment_fails_the_review_until_its_source_has_run_again(review, repo, cli):
    repo.write("a.py", CLEAN)
    review(on(3, "high"))
    repo.write("a.py", CLEAN.replace("shell=True", "shell=yes"))
    [comment] = cli.comments("--no-analyzers", "--fail-on", "high", code=1)
    assert (comment["changed"], comment["line"]) == (True, 3)
    assert review() == []


def test_code_that_is_only_on_disk_is_not_changed_in_the_index(review, repo):
    repo.write("a.py", CLEAN)
    repo.git("add", "a.py")
    repo.write("a.py", CLEAN + VIEW)
    review(on(5))
    assert review(staged=True, findings=[]) == []
    assert [(each.line, each.changed) for each in review(findings=[])] == [(5, False)]


def test_a_comment_follows_a_file_that_was_added_and_then_renamed(review, repo):
    repo.write("a.py", CLEAN + VIEW)
    review(on(6))
    (repo.path / "a.py").unlink()
    repo.write("b.py", "import os\n" + CLEAN + VIEW)
    assert [each.where for each in review(findings=[])] == ["b.py:7"]


def write_own(review, *findings, spec=None):
    review(spec=spec)
    return [review.latest.write(finding) for finding in findings]


OWN = [Finding("", "Split this."), Finding("a.py", "Name it better."), Finding("a.py", "Use a list.", 3)]


@pytest.mark.parametrize(
    ("steps", "spec"),
    [
        (["commit --allow-empty -qm Later"], "HEAD~1"),
        (["branch -m renamed"], None),
        (["checkout -q --detach"], "main...HEAD"),
        (["checkout -q main", "merge -q --squash work"], None),
    ],
)
def test_own_comments_show_wherever_their_change_does(review, repo, home, steps, spec):
    repo.commit("Work", {"a.py": CLEAN})
    written = write_own(review, *OWN, spec="HEAD")
    for step in steps:
        repo.git(*step.split())
    shutil.rmtree(home / "cache")
    assert [(each.id, each.line) for each in review(spec=spec)] == [(each.id, each.line) for each in written]


def test_an_own_comment_does_not_show_where_its_line_is_only_context(review, repo):
    repo.commit("Work", {"a.py": CLEAN})
    write_own(review, OWN[2], spec="HEAD")
    repo.write("a.py", CLEAN + "    done()\n")
    assert review() == []
    next_branch(repo)
    repo.commit("More", {"a.py": CLEAN + VIEW})
    assert review() == []


def test_an_own_comment_is_edited_posted_and_deleted_from_any_review(review, repo):
    commit = repo.commit("Work", {"a.py": CLEAN})
    write_own(review, OWN[2])
    [comment] = review(spec=commit)
    review.latest.edit(comment, CommentEdit("Use a tuple.", None, None))
    review.latest.writer.note_posted([comment.id])
    posted_in = review.latest.target.review
    assert [(each.message, each.history.posted_in) for each in review()] == [("Use a tuple.", posted_in)]
    [comment] = review(spec=commit)
    review.latest.delete(comment)
    assert review() == []


def test_an_own_comment_is_marked_when_its_line_is_edited_on_a_renamed_branch(review, repo):
    repo.commit("Work", {"a.py": CLEAN})
    write_own(review, OWN[2])
    repo.git("branch", "-m", "renamed")
    repo.commit("Fix", {"a.py": CLEAN.replace(", shell=True", ".split()")})
    assert [(each.line, each.changed) for each in review()] == [(3, True)]


def test_a_cached_comment_with_an_unknown_field_is_dropped(review, repo, home):
    repo.write("a.py", CLEAN)
    review(on(2), on(3))
    with closing(sqlite3.connect(home / "cache" / "v1.sqlite")) as database, database:
        [(value,)] = database.execute("SELECT value FROM entries WHERE kind LIKE 'comments%'")
        first, second = json.loads(value[8:])
        content = json.dumps([first | {"mood": "new"}, second]).encode()
        sealed = b"%08x%s" % (zlib.crc32(content), content)
        database.execute("UPDATE entries SET value = ? WHERE kind LIKE 'comments%'", [sealed])
    assert [each.line for each in review(findings=[])] == [second["line"]]
