import os
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from reviewdesk.comments.records import RunRecord
from reviewdesk.errors import Unavailable
from reviewdesk.store.log.log import Log
from tests.teams import Team


@pytest.fixture
def folder(tmp_path):
    """A team's folder with six rejections, indexed by a process that has ended."""
    folder = tmp_path / "team"
    Team(tmp_path / "draft").vote("docs", "r" * 6, why="kind")
    folder.mkdir()
    (folder / "log.jsonl").write_bytes((tmp_path / "draft" / "log.jsonl").read_bytes())
    log = Log(str(folder))
    log.rules()
    log.past_decisions()._database.close()
    return folder


def suffer(fault, folder):
    command = [sys.executable, "-m", "tests.store.log_writers", fault, str(folder)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert done.returncode == 0, done.stderr
    return set(done.stdout.split()), done.stderr


def standing(folder):
    return {decision.id for decision in Log(str(folder)).standing()}


def test_200_kills_lose_nothing_that_was_acknowledged(tmp_path):
    acknowledged, errors = suffer("killed", tmp_path / "team")
    assert acknowledged and not errors
    survivors = standing(tmp_path / "team")
    assert acknowledged <= survivors
    for part in (tmp_path / "team").glob("index*"):
        part.unlink()
    assert standing(tmp_path / "team") == survivors


def test_eight_writers_that_also_read_and_erase_lose_nothing(tmp_path):
    acknowledged, _ = suffer("crowded", tmp_path / "team")
    assert len(acknowledged) == 8 * 24
    assert standing(tmp_path / "team") == acknowledged
    assert Log(str(tmp_path / "team")).damaged_lines() == 0


def test_a_full_disk_refuses_the_decision_and_the_rest_can_still_be_read(tmp_path):
    acknowledged, errors = suffer("full", tmp_path / "team")
    assert errors.startswith("Cannot write") and errors.endswith(f" {len(acknowledged)}\n")
    assert standing(tmp_path / "team") == acknowledged != set()
    assert Log(str(tmp_path / "team")).damaged_lines() == 0


def test_a_read_only_home_refuses_the_decision_and_still_gives_its_rules():
    with tempfile.TemporaryDirectory() as folder:
        acknowledged, errors = suffer("read-only", folder)
    assert len(acknowledged) == 6
    assert "REVIEWDESK_HOME" in errors and errors.endswith(" no-docs\n")


def test_a_line_that_was_torn_costs_only_itself(folder, tmp_path):
    whole = (folder / "log.jsonl").read_bytes()
    for lost in (1, 2, 40, 150):
        team = Team(tmp_path / f"torn{lost}")
        os.mkdir(os.path.dirname(team.log.path))
        Path(team.log.path).write_bytes(whole[:-lost])
        team.vote("bug", "a")
        assert (team.log.totals(), team.log.damaged_lines()) == (((1, 6), 0) if lost == 1 else ((1, 5), 1))


@pytest.mark.parametrize("rubbish", [b"\xff\x00\xfe", b"[]", b'{"kind":"decision"}', b"[" * 100_000])
@pytest.mark.parametrize("line", [0, 3])
def test_a_damaged_line_costs_only_itself(folder, rubbish, line):
    lines = (folder / "log.jsonl").read_bytes().split(b"\n")
    lines[line] = rubbish
    (folder / "log.jsonl").write_bytes(b"\n".join(lines))
    team = Team(folder)
    team.vote("bug", "a")
    assert (team.log.totals(), team.log.damaged_lines()) == ((1, 6 if line == 0 else 5), 1)


def test_a_journal_that_an_editor_saved_reads_the_same(folder):
    before, journal = standing(folder), folder / "log.jsonl"
    journal.write_bytes(b"\xef\xbb\xbf" + journal.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip())
    assert (standing(folder), Log(str(folder)).damaged_lines()) == (before, 0)


def test_a_newer_format_is_refused_untouched(folder):
    journal = folder / "log.jsonl"
    journal.write_bytes(journal.read_bytes().replace(b'{"version":1}', b'{"more": true, "version": 2}'))
    before = {path: path.read_bytes() for path in folder.iterdir()}
    team = Team(folder)
    for use in (team.log.rules, team.log.shared, lambda: team.log.append([RunRecord(by="ana", review="r")])):
        with pytest.raises(Unavailable, match="newer Review Desk"):
            use()
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"rubbish" * 999,
        lambda data: data[: len(data) // 2],
        lambda data: data[:8192] + b"\xaa" * (len(data) - 8192),
        lambda data: data.replace(b'"kind":"decision"', b'"kind":"\xffecision"'),
        "DROP TABLE rules",
        "DELETE FROM progress",
        "PRAGMA user_version = 999",
    ],
)
def test_a_damaged_index_rebuilds_itself(folder, damage):
    index = folder / "index.sqlite"
    if isinstance(damage, str):
        database = sqlite3.connect(index, isolation_level=None)
        database.execute(damage)
        database.close()
    else:
        index.write_bytes(damage(index.read_bytes()))
    team = Team(folder)
    assert (len(team.log.standing()), list(team.rules())) == (6, ["no-docs"])
    assert sqlite3.connect(index).execute("SELECT count(*) FROM rules").fetchone() == (1,)


def test_a_journal_restored_from_a_backup_is_believed_over_the_index(folder):
    team, journal = Team(folder), folder / "log.jsonl"
    assert team.rules()
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:3]))
    assert (team.log.totals(), team.rules()["no-docs"].rejected) == ((0, 2), 2)
    journal.unlink()
    assert team.log.standing() == []
