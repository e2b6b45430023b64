from reviewdesk.comments.comment import Comment
from reviewdesk.rules.twins import merge_twins

LINTER = Comment("1", "ruff", "a.py", "Probable use of `requests` call without timeout", 3, category="bug")
MODEL = LINTER._replace(
    id="2", source="model", message="This requests call has no timeout.", severity="high", suggestion="x"
)


def ids(*comments):
    return sorted(comment.id for comment in merge_twins(comments))


def test_twins_become_one_comment_with_the_best_of_both():
    (merged,) = merge_twins([LINTER._replace(severity="low"), MODEL._replace(severity="medium")])
    assert (merged.id, merged.twins, merged.severity, merged.suggestion) == ("1", ("model",), "medium", "x")


def test_the_more_serious_twin_stands_for_both():
    (merged,) = merge_twins([LINTER, MODEL])
    assert (merged.message, merged.twins) == (MODEL.message, ("ruff",))


def test_other_problems_other_lines_and_one_sources_comments_stay_apart():
    assert ids(LINTER, MODEL._replace(message="The body is sent unencoded.")) == ["1", "2"]
    assert ids(LINTER, MODEL._replace(line=4)) == ["1", "2"]
    assert ids(LINTER, MODEL._replace(source="ruff")) == ["1", "2"]


def test_a_held_comment_never_swallows_an_open_twin():
    assert ids(LINTER._replace(state="held"), MODEL) == ["2"]


def test_a_rejection_swallows_neither_a_secret_nor_a_critical_twin():
    rejected = LINTER._replace(state="rejected")
    assert ids(rejected, MODEL._replace(source="secrets")) == ["1", "2"]
    assert ids(rejected, MODEL._replace(severity="critical")) == ["1", "2"]
