"""What the journal's lock and sync guarantee, and what the key thread sees while another holds a lock."""

import fcntl
import os
import sqlite3
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Event

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewdesk.comments.records import Decision, RunRecord
from reviewdesk.errors import Busy
from reviewdesk.key_thread import answering_keys
from reviewdesk.rules.matching import code_key
from reviewdesk.store.cache import Cache
from reviewdesk.store.log.log import Log
from tests.locks import join_writers, locked
from tests.store.test_log import histories, made


@pytest.fixture
def log(tmp_path):
    return Log(str(tmp_path / "team"))


def test_an_append_returns_only_after_its_bytes_are_synced(log, monkeypatch):
    log.append([made()])
    synced, fsync = {}, os.fsync

    def watched(descriptor):
        fsync(descriptor)
        status = os.fstat(descriptor)
        synced[status.st_ino] = status.st_size

    monkeypatch.setattr(os, "fsync", watched)
    log.append([made()])
    journal = os.stat(log.path)
    assert synced.get(journal.st_ino) == journal.st_size


def test_an_append_excludes_every_other_writer_and_reader(log, monkeypatch):
    log.append([made()])
    others, write = [], os.write

    def watched(descriptor, data):
        try:
            with locked(log.path, fcntl.LOCK_SH | fcntl.LOCK_NB):
                others.append("let in")
        except BlockingIOError:
            others.append("kept out")
        return write(descriptor, data)

    monkeypatch.setattr(os, "write", watched)
    log.append([made()])
    assert others == ["kept out"]


def test_an_append_that_may_be_taken_back_is_never_indexed(log, monkeypatch):
    log.append([kept := made()])
    size = log.end()
    log.append([made()])
    asked, flock = Event(), fcntl.flock

    def watched(descriptor, mode):
        if mode == fcntl.LOCK_SH:
            asked.set()
        flock(descriptor, mode)

    with ThreadPoolExecutor(1) as pool, locked(log.path):
        monkeypatch.setattr(fcntl, "flock", watched)
        read = pool.submit(log.since, 0)
        assert asked.wait(10)
        os.truncate(log.path, size)
    assert read.result() == ([kept], size)


def test_the_key_thread_is_refused_a_locked_journal_but_loses_no_costs(log):
    log.append([first := made()])
    with answering_keys(), locked(log.path):
        with pytest.raises(Busy):
            log.append([made()])
        log.append([run := RunRecord(by="ana", review="review")])
        assert log.standing(comments=[first.comment.id]) == [first]
    join_writers()
    assert log.since(0)[0] == [first, run]


@settings(max_examples=25)
@given(histories(), st.data())
def test_decisions_are_exact_however_far_a_locked_index_has_come(history, data):
    def answers(log):
        past_decisions = log.past_decisions()
        return [
            (
                list(past_decisions.on_comment(subject.id)),
                list(past_decisions.on_code(code_key(subject.path, subject))),
                log.standing(comments=[subject.id]),
                log.about(subject.id),
            )
            for subject in (record.comment for record in records if isinstance(record, Decision))
        ]

    _, records = history
    cut = data.draw(st.integers(0, len(records)))
    with tempfile.TemporaryDirectory() as folder:
        other = Log(folder)
        other.merge(records[:cut])
        other._journal.append(map(msgspec.to_builtins, records[cut:]))  # As if its writer were stopped here.
        with answering_keys(), locked(folder):
            meanwhile = answers(Log(folder))
        assert meanwhile == answers(other)


def test_a_long_backlog_is_left_to_another_thread(log):
    with answering_keys():
        log.append([made()])
        log.rules()
        log.append(many := [made() for _ in range(400)])
        assert log.standing(comments=[many[-1].comment.id]) == many[-1:]
        assert log.take_stale_rules() == []
        with ThreadPoolExecutor(1) as pool:
            pool.submit(log.rules).result()
        assert log.totals().rejected == 401 and log.take_stale_rules() is None


def test_a_cache_that_another_process_is_writing_takes_values_and_stores_them_later(home):
    cache = Cache(str(home))
    cache.put("kind", "key", "old")
    with answering_keys(), closing(sqlite3.connect(next(Path(home, "cache").glob("*.sqlite")))) as other:
        other.execute("BEGIN IMMEDIATE")
        cache.put("kind", "key", "new")
        assert (cache.get("kind", "key"), Cache(str(home)).get("kind", "key")) == ("new", "old")
    join_writers()
    assert Cache(str(home)).get("kind", "key") == "new"
