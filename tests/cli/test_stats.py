import pytest

from reviewdesk import config
from reviewdesk.store.log.log import open_log
from tests.insights.test_insights import HANGS, team_history
from tests.sources.checks.test_checks import BROKEN, PYTHON, RUN
from tests.world import TEAM


@pytest.fixture
def history():
    open_log(config.load(), TEAM).append(team_history())


def test_a_fixed_failure_and_its_lesson_come_up_for_the_next_one(repo, cli):
    repo.commit("Start", {"main.py": BROKEN})
    [error] = cli.comments("--check", RUN, "--no-analyzers")
    repo.commit("Fix", {"main.py": BROKEN.replace("[5]", "[-1]")})
    assert cli.comments("--check", RUN, "--no-analyzers") == []
    cli("lesson", error["id"], "Count from the end.")
    [fix] = cli.json("lesson")
    assert (fix["fix"], fix["lesson"]) == ("print(numbers[-1])", "Count from the end.")

    repo.write("marks.py", "marks = (7, 9)\nbest = marks[10]\n")
    printed = cli("review", "--check", f"{PYTHON} marks.py", "--no-analyzers").stdout
    for text in ("marks.py:2", "seen 2 times", "Last fix: print(numbers[-1])", "Lesson: Count from the end."):
        assert text in printed
    assert "has no fix for 'abc'" in cli("lesson", "abc", "text", code=2).stderr


def test_stats_opens_a_row_into_its_list(cli, history):
    assert "3 of 5 mistakes had been made before" in cli("stats").stdout
    listing = cli("stats", "--open", "a.py").stdout
    assert "Exact repeats: 1" in listing
    assert "+ get(url, timeout=5)" in listing
    assert cli.json("stats", "--period", "7d")["mistakes"] == 2
    assert "No row is called" in cli("stats", "--open", "nothing", code=2).stderr


def test_a_drill_keeps_its_answer_until_asked_and_then_gives_way_to_the_next(cli, history):
    checklist, question = cli("practice").stdout.split("Drill")
    assert "error handling in Python, 4 times" in checklist
    assert "get(url)" in question
    assert "timeout" not in question
    answer = cli("practice", stdin="\n").stdout.split("Drill")[1]
    assert HANGS in answer
    assert "+ get(url, timeout=5)" in answer
    assert cli.json("practice")["drill"]["path"] != "a.py"


def test_practice_is_only_ever_about_oneself(repo, cli, history):
    repo.git("config", "user.email", "new@example.invalid")
    assert cli("practice").stdout.startswith("Nothing to practise yet.")
