import json
import random

import pytest

from reviewdesk.comments.topics import TOPICS, topic_of
from reviewdesk.diff.file_kinds import file_kind_of
from reviewdesk.errors import BadInput
from reviewdesk.hindsight.export import read_export, write_export
from reviewdesk.hindsight.forget import forget, records_named
from reviewdesk.review.decisions import undo
from reviewdesk.review.proposals import pending_proposals
from reviewdesk.review.rule_edits import add_rule, edit_rule, limit_rule, remove_rule
from reviewdesk.review.rule_news import take_rule_news
from reviewdesk.rules.rule_text import prompt_text, rules_against
from tests.made import altered
from tests.teams import Team, comment

NIT = "Add a doc comment to this function."
FALSE = "The comment says seconds, but the value is milliseconds."
NULL = "Add a null check before using the result."
DOCS_RULE = "no-topic-missing-docs"


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path / "team")


def reject(team, times, category="docs", message=NIT, person="ana", **fields):
    for _ in range(times):
        team.decide(comment(category, message, **fields), "reject", person=person)


@pytest.mark.parametrize(
    ("message", "topic"),
    [
        *((topic.example, name) for name, topic in TOPICS.items()),
        ("Missing docstring in public function", "missing-docs"),
        ("This method has no Javadoc.", "missing-docs"),
        ("The docstring still mentions `retries`; add a comment on the new limit.", "wrong-docs"),
        ("The doc comment is wrong: it returns bytes.", "wrong-docs"),
        ("Add a lock here, as the comment above asks.", None),
        ("There is no check that the comment belongs to this user.", None),
        ("`user` may be None here.", "null-checks"),
        ("The loop skips the last row. Its total may be null too.", None),
    ],
)
def test_a_topic_comes_from_the_words(message, topic):
    assert topic_of(message) == topic


def test_a_kind_of_file_comes_from_the_path():
    kinds = {
        "pkg/cart_test.go": "tests",
        "docs/guide.md": "docs",
        "examples/hello.py": "examples",
        ".github/workflows/ci.yml": "build",
        "settings.toml": "config",
        "src/com/example/Cart.java": None,
        "": None,
    }
    assert {path: file_kind_of(path) for path in kinds} == kinds


def test_rejected_nits_propose_their_topic_and_hold_nothing_until_confirmed(team):
    reject(team, 2)
    assert team.proposed() == []
    reject(team, 4)
    [details] = pending_proposals(team.log, "ana")
    assert details.text == "You rejected 6 of 6 comments about missing doc comments. Hold these from now on?"
    assert team.state(comment("docs", NIT)) == "open"
    team.answer(DOCS_RULE)
    assert (team.state(comment("docs", NIT), "bo"), team.proposed()) == ("held", [])
    spared = [
        comment("docs", FALSE),
        comment("docs", FALSE, topic="missing-docs"),
        comment("docs", NIT, severity="high"),
        comment("security", NIT),
        comment("bug", NIT, source="ruff", rule_code="X1"),
        comment("docs", "It has no docstring, and crashes with a TypeError on an empty list."),
    ]
    assert {team.state(each) for each in spared} == {"open"}


def test_the_scope_is_the_narrowest_that_explains_the_votes(tmp_path):
    def proposed(*rejections):
        team = Team(tmp_path / str(len(list(tmp_path.iterdir()))))
        for category, message, path in rejections:
            reject(team, 1, category, message, path=path)
        return team.proposed()

    mixed = [("docs", NIT), ("docs", "Typo: teh."), ("docs", "Say why.")]
    assert proposed(*[("bug", NULL, "app.py")] * 3) == ["no-topic-null-checks"]
    assert proposed(*[("docs", NIT, "tests/a.py")] * 4) == ["no-topic-missing-docs-files-tests"]
    assert proposed(*((*each, "tests/a.py") for each in mixed)) == ["no-files-tests"]
    assert proposed(*((*each, "app.py") for each in mixed * 3)) == ["no-docs"]


def test_a_rule_on_docs_spares_a_false_comment(team):
    team.make_rule("docs")
    assert [team.state(comment("docs", text)) for text in (NIT, FALSE)] == ["held", "open"]


def test_a_confirmed_rule_holds_mislabelled_advice_only_if_its_words_leave_no_doubt(team):
    team.make_rule("maintainability")
    plain = "Refactor this for readability."
    assert [team.state(comment(label, plain)) for label in ("bug", "style")] == ["held", "held"]
    spared = [
        comment("bug", "Refactor this."),
        comment("bug", f"It crashes. {plain}"),
        comment("bug", plain, rule_code="X1"),
    ]
    assert {team.state(each) for each in spared} == {"open"}
    add_rule(team.log, "ana", category="bug", effect="favour")
    assert team.state(comment("bug", plain)) == "open"


def test_a_dismissal_is_shared_and_does_not_bring_a_wider_question(team, tmp_path):
    reject(team, 6)
    team.answer(DOCS_RULE, confirmed=False)
    other = Team(tmp_path / "other")
    other.log.merge(read_export(write_export("team", team.log.shared()).encode(), "file").records)
    reject(other, 5, person="bo")
    assert other.proposed() == other.log.ballot().leanings() == []
    reject(other, 1, person="bo")
    assert other.proposed() == [DOCS_RULE]


def test_accepting_what_a_rule_holds_proposes_to_lift_it(team):
    reject(team, 3)
    team.answer(DOCS_RULE)
    team.decide(comment("docs", NIT), "accept")
    assert (team.proposed(), team.state(comment("docs", NIT))) == ([f"lift-{DOCS_RULE}"], "held")
    team.answer(f"lift-{DOCS_RULE}", confirmed=False)
    for _ in range(3):
        assert team.proposed() == []
        team.decide(comment("docs", NIT), "accept")
    team.answer(f"lift-{DOCS_RULE}")
    assert (team.proposed(), team.state(comment("docs", NIT))) == ([], "open")


def test_a_rule_speaks_for_the_team_only_with_several_people_behind_it(team):
    reject(team, 3)
    team.answer(DOCS_RULE)
    rule = team.rules()[DOCS_RULE]
    assert "team" not in rule.text and "confirmed by ana" in rule.origin_text
    assert NIT in prompt_text(rule)
    team.answer(DOCS_RULE, person="bo")
    assert team.rules()[DOCS_RULE].text.startswith("The team")
    with pytest.raises(BadInput, match="confirmed that already"):
        team.answer(DOCS_RULE, confirmed=False)


def test_a_rejection_of_a_topic_or_files_makes_a_rule_that_its_undo_ends(team):
    nit = comment("docs", NIT, path="tests/a.py")
    assert list(rules_against(nit)) == ["topic", "files", "kind"]
    assert team.decide(nit, "reject", "files", "Tests may be rough.").why is None
    assert team.state(comment("bug", path="tests/b.py")) == "held"
    assert "Tests may be rough." in team.rules()["no-files-tests"].text
    undo(team.log, "ana", nit.id)
    assert team.rules() == {}
    with pytest.raises(BadInput, match="no topic"):
        team.decide(comment(), "reject", "topic")
    assert team.log.standing() == []


def test_editing_and_limiting_keep_a_rules_scope(team):
    team.decide(comment("docs", NIT), "reject", "topic")
    edit_rule(team.log, "bo", team.rules()[DOCS_RULE], "Names say enough.")
    rule = limit_rule(team.log, "bo", team.rules()[DOCS_RULE], ["lib/"])
    assert "missing doc comments) Names say enough." in prompt_text(rule)
    inside = comment("docs", NIT, path="lib/a.py")
    remarks = (inside, comment("docs", NIT), altered(inside, message="Say why."))
    assert [team.state(each) for each in remarks] == ["held", "open", "open"]
    forget(team.log, "bo", records_named(team.log, DOCS_RULE), lambda text: None)
    assert "Names" not in team.rules()[DOCS_RULE].text


def test_votes_lean_against_advice_but_never_against_a_defect(team):
    team.vote("docs", "r" * 6)
    team.vote("bug", "r" * 6)
    assert team.log.ballot().leanings() == ["docs: 6 rejected, 0 accepted. Raise one only if it matters."]


def test_a_teammates_new_and_removed_rule_is_told_once(team):
    rule = add_rule(team.log, "ana", "No prose.", "docs")
    assert take_rule_news(team.log, "ana") == []
    assert [len(take_rule_news(team.log, "bo")) for _ in range(2)] == [1, 0]
    remove_rule(team.log, "bo", rule)
    assert take_rule_news(team.log, "ana") == [f"bo removed the rule {rule.id}: No prose."]
    assert take_rule_news(team.log, "ana") == take_rule_news(team.log, "bo") == []


def test_an_answer_outlasts_many_votes_and_any_order_of_arrival(team, tmp_path):
    reject(team, 3)
    team.answer(DOCS_RULE)
    team.decide(comment("bug", NULL), "reject", "topic")
    reject(team, 70)
    team.vote("style", "rrr")
    records, other = team.log.shared(), Team(tmp_path / "other")
    random.Random(0).shuffle(records)
    for start in range(0, len(records), 7):
        other.log.merge(records[start : start + 7])
    assert (other.rules(), other.proposed()) == (team.rules(), ["no-style"])
    assert set(other.rules()) == {DOCS_RULE, "no-topic-null-checks"}


def test_the_first_release_can_read_no_narrow_rule_as_a_wide_one(team):
    team.decide(comment("docs", NIT), "reject", "topic")
    header, decision, rule = map(json.loads, write_export("team", team.log.shared()).splitlines())
    assert "why" not in decision and rule["kind"] == "scoped-rule" and rule.items() >= header.items()
