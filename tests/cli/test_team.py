import json
import os

import pytest

from reviewdesk import config
from reviewdesk.cli.main import main
from reviewdesk.comments.records import WrittenRule
from reviewdesk.diff.hunks import Diff
from reviewdesk.diff.target import Target
from reviewdesk.store.cache import Cache
from reviewdesk.store.log.log import open_log
from reviewdesk.store.review_state import UserWriting
from reviewdesk.store.reviews import ReviewStore
from tests.world import ME, TEAM


@pytest.fixture
def team(repo, monkeypatch, capsys):
    monkeypatch.chdir(repo.path)

    def run(*words, code=0):
        monkeypatch.setattr("sys.argv", ["reviewdesk", "team", *words])
        assert main() == code
        return "".join(capsys.readouterr())

    return run


def log(name):
    return open_log(config.load(), name)


def write_rule(name, text):
    log(name).append([WrittenRule(by=ME, text=text)])


def rules(name):
    return sorted(rule.text for rule in log(name).records(WrittenRule))


def review(home, name):
    return ReviewStore(str(home), Cache(str(home)), Target("", name, "branch:main", Diff()))


def test_a_renamed_team_keeps_its_log_also_for_a_desk_that_is_still_open(team):
    assert team().split("\n")[0] == TEAM
    write_rule(TEAM, "before")
    still_open = log(TEAM)
    team("rename", "Payments")
    still_open.append([WrittenRule(by=ME, text="meanwhile")])
    shown = json.loads(team("--json"))
    assert (shown["team"], shown["formerly"], rules("Payments")) == (
        "Payments",
        [TEAM],
        ["before", "meanwhile"],
    )
    team("rename", TEAM)
    team("rename", "Billing")
    assert (team("--team", "Payments").split("\n")[0], rules("Billing")) == (
        "Billing",
        ["before", "meanwhile"],
    )


def test_a_merge_keeps_the_records_and_drafts_of_both(team, home):
    for name in (TEAM, "old"):
        write_rule(name, f"from {name}")
        review(home, name).save_writing(UserWriting(drafts={name: "half a thought"}))
    assert "team merge" in team("rename", "old", code=2)
    assert "1 record moved" in team("merge", "old")
    assert "already" in team("merge", "old")
    assert rules(TEAM) == [f"from {TEAM}", "from old"]
    assert set(review(home, TEAM).writing().drafts) == {TEAM, "old"}
    assert sum("log.jsonl" in names for _, _, names in os.walk(home)) == 1


@pytest.mark.parametrize("step", ["os.rename", "os.symlink", "shutil.rmtree"])
def test_an_interrupted_rename_finishes_when_it_is_run_again(team, monkeypatch, step):
    def fail(*args):
        raise OSError(28, "No space left on device")

    write_rule(TEAM, "kept")
    with monkeypatch.context() as patched:
        patched.setattr(step, fail)
        assert "No space left" in team("rename", "new", code=3)
    assert rules(team().split("\n")[0]) == ["kept"]
    team("rename", "new")
    assert (team().split("\n")[0], rules("new")) == ("new", ["kept"])


def test_comments_keep_their_ids_and_decisions_through_a_rename(repo, cli):
    repo.write("a.py", "a = 1\n")
    options = (
        "--no-analyzers",
        "--findings",
        repo.findings({"path": "a.py", "line": 1, "message": "Vague name."}),
    )
    (before,) = cli.comments(*options)
    cli("team", "rename", "Payments")
    cli("decide", before["id"], "accept")
    (after,) = cli.comments(*options)
    assert (after["id"], after["state"]) == (before["id"], "accepted")


def test_only_a_known_team_can_be_merged(team):
    assert "No team called nope" in team("merge", "nope", code=2)
    assert json.loads(team("--json"))["formerly"] == []
    team("merge", TEAM, "--team", "Payments")
    assert team().split("\n")[0] == "Payments"
