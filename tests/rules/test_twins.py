from reviewdesk.rules.twins import merge_twins
from tests.made import altered, make_comment

LINTER = make_comment(
    "1", "ruff", "a.py", "Probable use of `requests` call without timeout", 3, category="bug"
)
MODEL = altered(
    LINTER,
    id="2",
    source="model",
    message="This requests call has no timeout.",
    severity="high",
    suggestion="x",
)


def ids(*comments):
    return sorted(comment.id for comment in merge_twins(comments))


def test_twins_become_one_comment_with_the_best_of_both():
    (merged,) = merge_twins([altered(LINTER, severity="low"), altered(MODEL, severity="medium")])
    assert (merged.id, merged.judgement.twins, merged.severity, merged.suggestion) == (
        "1",
        ("model",),
        "medium",
        "x",
    )


def test_the_more_serious_twin_stands_for_both():
    (merged,) = merge_twins([LINTER, MODEL])
    assert (merged.message, merged.judgement.twins) == (MODEL.message, ("ruff",))


def test_other_problems_other_lines_and_one_sources_comments_stay_apart():
    assert ids(LINTER, altered(MODEL, message="The body is sent unencoded.")) == ["1", "2"]
    assert ids(LINTER, altered(MODEL, line=4)) == ["1", "2"]
    assert ids(LINTER, altered(MODEL, source="ruff")) == ["1", "2"]


def test_a_held_comment_never_swallows_an_open_twin():
    assert ids(altered(LINTER, state="held"), MODEL) == ["2"]


def test_a_rejection_swallows_neither_a_secret_nor_a_critical_twin():
    rejected = altered(LINTER, state="rejected")
    assert ids(rejected, altered(MODEL, source="secrets")) == ["1", "2"]
    assert ids(rejected, altered(MODEL, severity="critical")) == ["1", "2"]
