from tests.reviewer import Reviewer


def test_text_with_only_a_notebooks_name_is_shown_and_commented_on_as_it_is(repo):
    repo.commit(files={"README": "shop\n"})
    repo.commit(files={"report.ipynb": "first = 1\nsecond = 2\n"})
    [comment] = Reviewer(repo)({"path": "report.ipynb", "line": 2, "message": "Odd."}, spec="HEAD")
    assert (comment.line, comment.code) == (2, "second = 2")
