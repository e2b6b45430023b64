import pytest

from tests.made import altered
from tests.teams import Team, comment

CODE = "const rows = db.run(build(req.query.id));"
CLOSING = " Fix it before merging, since outages are costly."
EMPTY = "Crashes when the query returns an empty list."


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path / "team")


def serious(message, **fields):
    return altered(comment("bug", message, severity="high", code=CODE), **fields)


@pytest.mark.parametrize(
    ("rejected", "other"),
    [
        (
            "Missing authorization check: any user reads any record.",
            "Missing rate check: any user floods it.",
        ),
        (
            "This call is not awaited, so the result is a promise.",
            "This call is cached: the result is stale.",
        ),
        ("It may be undefined." + CLOSING, "The connection stays open." + CLOSING),
        ("Der Wert wird nicht geprüft und kann leer sein.", "Der Aufruf wird nicht beendet und kann hängen."),
        ("La valeur de la requête n'est pas vérifiée.", "La connexion n'est pas fermée en cas de panne."),
        ("Это значение пусто, и это может привести к ошибке.", "Файл открыт, и это может привести к утечке."),
    ],
)
def test_stock_phrases_do_not_make_two_serious_problems_one(team, rejected, other):
    team.decide(serious(rejected), "reject")
    assert team.state(serious(other)) == "open"


def test_a_serious_rewording_is_held_only_on_a_line(team):
    reworded = "An empty list from the query crashes this."
    team.decide(serious(EMPTY), "reject")
    team.decide(serious(EMPTY, line=None, code=""), "reject")
    assert team.state(serious(reworded)) == "held"
    on_file = team.judge(serious(reworded, line=None, code=""))
    assert on_file.state == "open"
    assert EMPTY in on_file.judgement.remark


def test_an_accept_does_not_cover_a_suggestion_that_came_later(team):
    read = serious(EMPTY, suggestion="const rows = safe();")
    team.decide(read, "accept", review=team.target.review)
    unread = altered(read, suggestion="const rows = other();")
    assert (team.state(read), team.state(unread)) == ("accepted", "open")
    assert team.state(altered(unread, edited=True)) == "accepted"
