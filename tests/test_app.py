import pytest

from reviewdesk import config
from reviewdesk.app import App, AppOptions
from reviewdesk.errors import BadInput
from reviewdesk.review.decisions import DecisionRequest
from reviewdesk.store.review_state import CommentEdit


@pytest.fixture
def new_app(repo):
    repo.commit(files={"app.py": "total = 1\n"})
    findings = repo.findings({"path": "app.py", "line": 1, "category": "bug", "message": "Off by one."})
    options = AppOptions(findings=[findings], no_analyzers=True, cwd=str(repo.path))
    return lambda: App(config.load(), options)


def reviewed(app):
    review = app.run(app.load_whole("HEAD"))
    [comment] = review.comments.values()
    return review, comment


@pytest.mark.parametrize("path", [None, "app.py"])
def test_a_refresh_takes_up_another_desks_edit_of_a_sources_comment(new_app, path):
    (here, comment), (there, _) = reviewed(new_app()), reviewed(new_app())
    there.edit(comment, CommentEdit("Start at zero.", None, "bug"))
    assert here.refresh(path) == {"app.py"}
    assert here.comments[comment.id].message == "Start at zero."


def test_a_decision_by_id_and_one_in_a_review_undo_each_other(new_app):
    app = new_app()
    review, comment = reviewed(app)
    made, refused = app.decide([DecisionRequest(comment.id, "accept"), DecisionRequest("none", "accept")])
    assert made.comment.id == comment.id and isinstance(refused, BadInput)
    review.refresh()
    assert review.comments[comment.id].state == "accepted"
    assert review.undo(review.to_undo()).state == "open"

    review.decide(comment.id, "reject")
    result = app.undo(comment.id)
    assert (result.undone.verdict, result.restored) == ("reject", None)
    review.refresh()
    assert review.comments[comment.id].state == "open"
