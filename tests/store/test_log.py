import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tinydb import where

from reviewdesk.comments.records import (
    CommentSnapshot,
    Decision,
    Erasure,
    FixRecord,
    RuleRemoval,
    RunRecord,
    Undo,
    WrittenRule,
)
from reviewdesk.review.decisions import decision_on
from reviewdesk.store.log.journal import TABLE, Database
from reviewdesk.store.log.log import Log
from tests.teams import comment

START = datetime(2026, 1, 1, tzinfo=UTC)


@pytest.fixture
def log(tmp_path):
    return Log(str(tmp_path / "team"))


def made(verdict="reject", reason=None, person="ana", **fields):
    return decision_on(person, "review", comment(**fields), verdict, None, reason)


@st.composite
def histories(draw):
    """Records that point at each other and share their times, and an order for them to arrive in."""
    subjects = [CommentSnapshot(f"c{n}", "model", "a.py", "Words.", category="docs") for n in range(8)]
    records = []
    for n in range(draw(st.integers(1, 30))):
        at = START + timedelta(seconds=draw(st.integers(0, 9)))
        stamp = {"id": f"r{n}", "at": at, "by": draw(st.sampled_from(["ana", "bo"]))}
        target = f"r{draw(st.integers(0, n))}"
        decided = {"review": "r", "comment": draw(st.sampled_from(subjects)), **stamp}
        options = [
            *[Decision(verdict="reject", **decided)] * 5,
            Decision(verdict="accept", **decided),
            Decision(verdict="reject", why="kind", **decided),
            Undo(record=target, **stamp),
            Erasure(record=target, **stamp),
            WrittenRule(text="No naming.", category="naming", **stamp),
            RuleRemoval(rule="no-docs", **stamp),
        ]
        records.append(options[draw(st.integers(0, len(options) - 1))])
    return records, draw(st.permutations(records))


def derived(log):
    return log.standing(), log.rules(), log.totals(), log.shared(), log.ids(), set(log.similar("words", 99))


@settings(max_examples=20)
@given(histories())
def test_any_order_repeat_or_rebuild_gives_the_same_memory(history):
    records, shuffled = history
    with tempfile.TemporaryDirectory() as home:
        at_once, bit_by_bit = Log(f"{home}/one"), Log(f"{home}/two")
        at_once.append(records)
        for start in range(0, len(shuffled), 2):
            bit_by_bit.merge(shuffled[start : start + 3])
        assert bit_by_bit.merge(records) == []
        os.mkdir(f"{home}/three")
        Path(f"{home}/three/log.jsonl").write_bytes(Path(bit_by_bit.path).read_bytes())
        assert derived(at_once) == derived(bit_by_bit) == derived(Log(f"{home}/three"))
        assert sum(at_once.totals()) == len(at_once.standing())


def test_the_log_is_a_tinydb_table_that_only_grows(log):
    log.append([made(), accept := made("accept")])
    table = Database(log.path).table(TABLE)
    assert [found.doc_id for found in table.search(where("verdict") == "accept")] == [accept.id]
    with pytest.raises(NotImplementedError):
        table.truncate()


def test_appending_builds_no_index_and_every_file_is_private(log):
    folder = Path(log.path).parent
    log.append([made()])
    assert os.listdir(folder) == ["log.jsonl"]
    log.rules()
    assert {path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir())} == {0}


def test_erasing_leaves_no_trace_and_the_record_never_returns(log):
    kept, secret = made(), made(reason="zanzibar quokka", message="Marmalade.")
    log.append([secret, kept])
    _, position = log.since(0)
    assert log.similar("quokka", 5) == [secret]
    log.append([erasure := Erasure(by="bo", record=secret.id)])
    for path in Path(log.path).parent.iterdir():
        assert not any(word in path.read_bytes() for word in (b"zanzibar", b"quokka", b"armalad")), path
    assert log.merge([secret]) == log.find([secret.id]) == log.similar("quokka", 5) == []
    assert (log.standing(), log.since(position)[0], log.damaged_lines()) == ([kept], [erasure], 0)
    assert secret.id in log.ids()


def test_an_erasure_that_was_interrupted_is_finished_by_the_next_reader(log):
    log.append([secret := made(reason="zanzibar")])
    erasure = {"kind": "erasure", "id": "e", "by": "bo", "at": START.isoformat(), "record": secret.id}
    Database(log.path).table(TABLE).insert_multiple([erasure])
    assert log.standing() == []
    assert "zanzibar" not in Path(log.path).read_text()


def test_one_process_sees_what_another_appends_and_indexes(log):
    other = Log(os.path.dirname(log.path))
    log.append([made()])
    decision = made()
    assert not log.past_decisions().on_comment(decision.comment.id)
    other.merge([decision])
    assert log.past_decisions().on_comment(decision.comment.id) == [decision]


def test_threads_merge_each_record_once(log):
    records = [made() for _ in range(40)]
    with ThreadPoolExecutor(4) as pool:
        merged = list(pool.map(lambda n: log.merge(records[n : n + 10]), range(40)))
    assert sum(map(len, merged)) == len(log.standing()) == 40


def test_questions_find_their_records(log):
    slow = made("accept", message="The query runs in a loop.", path="db.py")
    loud = made(reason='100% "noise"', message="This loop is long.", person="bo")
    fix = FixRecord(
        by="ana", review="r", comment=slow.comment, fix="batch()", outcome="gone", change_author="cy"
    )
    log.append([slow, loud, fix, run := RunRecord(by="ana", review="r")])
    assert log.standing(paths=["db.py"]) == log.standing(verdict="accept") == [slow]
    assert log.standing(latest=1) == log.standing(containing='LOOP 0% "noise bo') == [loud]
    assert log.standing(containing="verdict") == log.standing(containing="_oop") == []
    assert log.fix_records(change_author="cy") == log.fix_records(paths=["db.py"]) == [fix]
    assert (log.similar("long loops", 1), set(log.mistakes("loop", 9))) == ([loud], {slow, fix})
    assert (log.records(RunRecord, since=run.at), log.shared()) == ([run], [slow, loud, fix])


def test_a_position_that_this_journal_never_gave_starts_again(log):
    log.append(records := [made(), made()])
    _, end = log.since(0)
    assert [log.since(position)[0] for position in (end, end - 9, end + 9)] == [[], records, records]
