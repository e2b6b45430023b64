"""A fix is applied in a thread, and the writes that follow it keep their order."""

import threading

import pytest

from reviewdesk.review.working_tree import WorkingTree
from tests.locks import locked
from tests.tui.test_acting import CODE, DOCS, FIXED, LEAK, change  # noqa: F401


@pytest.fixture
async def desk(open_desk, repo):
    return await open_desk("--no-analyzers", "--findings", repo.findings(DOCS, LEAK), size=(120, 40))


@pytest.fixture
def slow_fix(monkeypatch):
    """Applying a fix goes on once this is set."""
    go_on, apply = threading.Event(), WorkingTree.apply

    def slowly(self, comment):
        assert threading.current_thread() is not threading.main_thread()
        go_on.wait(20)
        return apply(self, comment)

    monkeypatch.setattr(WorkingTree, "apply", slowly)
    yield go_on
    go_on.set()


def type_ahead(desk, *actions):
    for name in actions:
        desk.app.press(name)


async def test_keys_are_answered_while_a_fix_is_applied(desk, repo, slow_fix):
    await desk.press("n", "n")
    type_ahead(desk, "apply_fix", "split")
    await desk.until(lambda: desk.app.page.document.options.split)
    assert repo.read("app.py") == CODE
    slow_fix.set()
    await desk.until("1 accepted")
    assert repo.read("app.py") == FIXED


@pytest.mark.parametrize(
    ("action", "code", "counts"),
    [
        ("undo", CODE, "2 open"),
        ("apply_fix", CODE, "1 open  1 accepted"),
        ("reject", FIXED, "1 open  1 rejected"),
    ],
    ids=["undo", "again", "reject"],
)
async def test_a_key_typed_behind_a_fix_acts_after_it(desk, repo, slow_fix, action, code, counts):
    await desk.press("n", "n")
    type_ahead(desk, "apply_fix", action)
    await desk.until(lambda: len(desk.desk.writes) == 2)
    slow_fix.set()
    await desk.desk.writes.finished()
    assert repo.read("app.py") == code and desk.header.endswith(counts)


async def test_quitting_waits_for_the_fix(desk, repo, slow_fix):
    await desk.press("n", "n")
    type_ahead(desk, "apply_fix", "quit")
    await desk.until(lambda: desk.desk.is_quitting)
    assert desk.app.is_running and desk.app.shows_page
    slow_fix.set()
    await desk.until(lambda: not desk.app.is_running)
    assert repo.read("app.py") == FIXED


async def test_undo_under_a_lock_keeps_to_a_fixed_comment_that_a_reload_removed(desk, repo, cli):
    await desk.press("n", "r", "f")
    repo.findings(DOCS)
    await desk.press("ctrl+r")
    await desk.finished()
    assert [comment.message for comment in desk.review.comments.values()] == [DOCS["message"]]
    with locked(desk.review.log.path):
        await desk.press("g", "u")
        assert "Not saved yet" in desk.text
    await desk.until("Undone")
    assert [made["message"] for made in cli.json("history")] == [DOCS["message"]]
    assert repo.read("app.py") == CODE
