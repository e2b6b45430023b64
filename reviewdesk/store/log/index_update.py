"""Adds new records to the index. The result is the same in whatever order they come.

A record "stands" unless it is undone, erased, or a decision that the same person later replaced.
"""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

import msgspec

from reviewdesk.comments.comment import CATEGORIES
from reviewdesk.comments.records import (
    Decision,
    Erasable,
    Erasure,
    FixRecord,
    Record,
    Undo,
    decode_record,
    kind_of,
    may_undo,
)
from reviewdesk.rules.matching import code_key
from reviewdesk.rules.rule import Tally
from reviewdesk.rules.rule_text import rule_from_votes
from reviewdesk.rules.votes import LASTING, WINDOW, Vote, lasting_votes, votes_of
from reviewdesk.store.log import word_search
from reviewdesk.store.log.journal import JournalLine

# `subject` is the id of the comment or record that a record is about, and `place` is its `code_key`.
SCHEMA = """
CREATE TABLE records (
    offset INTEGER PRIMARY KEY, id UNIQUE, kind, at, by, subject, place, path, author, verdict,
    undone DEFAULT 0, stands DEFAULT 0, body
);
CREATE INDEX every_by_subject ON records (subject, by, at, id);
CREATE INDEX by_subject ON records (subject) WHERE stands;
CREATE INDEX by_kind ON records (kind, at, id) WHERE stands;
CREATE INDEX by_place ON records (place, at, id) WHERE stands;
CREATE INDEX by_path ON records (path, kind, at) WHERE stands;
CREATE INDEX by_author ON records (author, kind, at) WHERE stands AND author IS NOT NULL;
CREATE TABLE votes (
    rule_key, at, record, kind, weight, mislabelled, by, scopes, PRIMARY KEY (rule_key, at, record)
) WITHOUT ROWID;
CREATE INDEX votes_by_kind ON votes (rule_key, kind, at, record);
CREATE TABLE tallies (rule_key PRIMARY KEY, accepted, rejected) WITHOUT ROWID;
CREATE TABLE rules (rule_key PRIMARY KEY, body) WITHOUT ROWID;
"""
TOTALS = "all decisions"  # A key in `tallies` that no rule has.
_TALLY = """
INSERT INTO tallies VALUES (?1, ?2, ?3)
ON CONFLICT DO UPDATE SET accepted = accepted + ?2, rejected = rejected + ?3
"""
_LATEST_DECISION = """
SELECT id FROM records INDEXED BY every_by_subject
WHERE subject = ? AND by = ? AND kind = 'decision' AND NOT undone ORDER BY at DESC, id DESC LIMIT 1
"""
_STANDING_DECISION = """
SELECT id FROM records INDEXED BY by_subject WHERE subject = ? AND by = ? AND kind = 'decision' AND stands
"""
_HAS_RELATED = """
SELECT 1 FROM records INDEXED BY every_by_subject WHERE subject = ?
UNION ALL SELECT 1 FROM records INDEXED BY every_by_subject WHERE subject = ? AND by = ? LIMIT 1
"""
_VOTES = "SELECT at, record, kind, weight, mislabelled, by, scopes FROM votes"
_LATEST_VOTES = f"{_VOTES} WHERE rule_key = ? ORDER BY at DESC, record DESC LIMIT {WINDOW}"
_EARLIER_VOTES = f"""
{_VOTES} INDEXED BY votes_by_kind WHERE rule_key = ? AND kind = ? AND (at, record) < (?, ?)
ORDER BY at DESC, record DESC LIMIT ?
"""
_EPOCH = datetime.fromtimestamp(0, UTC)


def micros(at: datetime) -> int:
    return (at - _EPOCH) // timedelta(microseconds=1)


def read_votes(database: sqlite3.Connection, rule_key: str) -> list[Vote]:
    """The latest votes, after the few older ones that still count."""
    rows = database.execute(_LATEST_VOTES, (rule_key,)).fetchall()
    if len(rows) == WINDOW:
        start = rows[-1][:2]
        for kind, most in LASTING.items():
            rows += database.execute(_EARLIER_VOTES, (rule_key, kind, *start, most))
    votes = [
        Vote(rule_key, kind, weight, bool(mislabelled), record, by, at, tuple(scopes.split()))
        for at, record, kind, weight, mislabelled, by, scopes in sorted(rows)
    ]
    return lasting_votes(votes[:-WINDOW]) + votes[-WINDOW:]


class IndexUpdate:
    """One batch of records, inside one transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._run = database.execute
        self._database = database
        self._new_votes: defaultdict[str, Counter[str]] = defaultdict(Counter)  # By rule key and kind.
        self.erased: set[str] = set()  # Records whose text is still in the journal.
        self.touched: set[str] = set()  # Comment ids and code keys whose standing decisions changed.

    def apply(self, entries: Iterable[JournalLine]) -> None:
        for offset, line, record in entries:
            if record:
                self._add(offset, line, record)
        if self.erased:
            word_search.purge(self._database)
        for rule_key, kinds in self._new_votes.items():
            self._run(_TALLY, (rule_key, kinds["accept"], kinds["reject"] + kinds["never"]))
        if rule_keys := self._new_votes.keys() - {TOTALS}:
            self._derive_rules(rule_keys)

    def _add(self, offset: int, line: bytes, record: Record) -> None:
        about = record if isinstance(record, Decision | FixRecord) else None
        pointer = record.record if isinstance(record, Undo | Erasure) else None
        subject = about.comment.id if about else pointer
        # Nearly always nothing points at it and it replaces nothing. Then it stands without more queries.
        is_unrelated = not self._run(_HAS_RELATED, (record.id, subject, record.by)).fetchone()
        row = (
            *(offset, record.id, kind_of(type(record)), micros(record.at), record.by, subject),
            code_key(record.comment.path, record.comment) if isinstance(record, Decision) else None,
            *((about.comment.path, about.change_author) if about else (None, None)),
            record.verdict if isinstance(record, Decision) else None,
            is_unrelated,
            line,
        )
        if not self._run("INSERT OR IGNORE INTO records VALUES (?,?,?,?,?,?,?,?,?,?,0,?,?)", row).rowcount:
            return
        word_search.add(self._database, offset, record)
        if is_unrelated:
            self._count(record, stands=True)
        else:
            self._apply_pointers(record)
        if pointer and isinstance(target := self._find(pointer), Erasable):
            self._apply_pointers(target)

    def _apply_pointers(self, record: Record) -> None:
        """Apply the undos and erasures that point at a record, whether they came before it or after."""
        pointers = self._run("SELECT kind, by FROM records WHERE subject = ?", (record.id,)).fetchall()
        if not isinstance(record, Erasable):
            pointers = []
        erased = any(kind == "erasure" for kind, _ in pointers)
        undone = erased or any(kind == "undo" and may_undo(person, record) for kind, person in pointers)
        if undone:
            self._run("UPDATE records SET undone = 1 WHERE id = ?", (record.id,))
        if isinstance(record, Decision):
            self._choose_standing(record)
        else:
            self._set_standing(record, not undone)
        if erased:
            (offset,) = self._run(
                "DELETE FROM records WHERE id = ? RETURNING offset", (record.id,)
            ).fetchone()
            word_search.remove(self._database, offset, record)
            self.erased.add(record.id)

    def _choose_standing(self, decision: Decision) -> None:
        """Of one person's decisions on a comment, the latest that is not undone stands."""
        key = (decision.comment.id, decision.by)
        winner, holder = (
            self._run(query, key).fetchone() for query in (_LATEST_DECISION, _STANDING_DECISION)
        )
        if winner != holder:
            for row, stands in ((holder, False), (winner, True)):
                if row:
                    self._set_standing(decision if row[0] == decision.id else self._get(row[0]), stands)

    def _set_standing(self, record: Record, stands: bool) -> None:
        change = self._run(
            "UPDATE records SET stands = ?1 WHERE id = ?2 AND stands != ?1", (stands, record.id)
        )
        if change.rowcount:
            self._count(record, stands)

    def _count(self, record: Record, stands: bool) -> None:
        """Cast the votes of a record that has come to stand, or withdraw those of one that no longer does."""
        step = 1 if stands else -1
        if isinstance(record, Decision):
            self._new_votes[TOTALS][record.verdict] += step
            self.touched |= {record.comment.id, code_key(record.comment.path, record.comment)}
        for vote in votes_of(record):
            key = (vote.rule_key, micros(record.at), record.id)
            if stands:
                row = (*key, vote.kind, vote.weight, vote.mislabelled, vote.by, " ".join(vote.scopes))
                self._run("INSERT INTO votes VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
            else:
                self._run("DELETE FROM votes WHERE rule_key = ? AND at = ? AND record = ?", key)
            self._new_votes[vote.rule_key][vote.kind] += step

    def _derive_rules(self, rule_keys: set[str]) -> None:
        # A vote on one category changes every other's share, and with it the evidence that they need.
        tallies = {rule_key: self._tally(rule_key) for rule_key in {*rule_keys, *CATEGORIES}}
        cast = sum(sum(tallies[category]) for category in CATEGORIES)
        for rule_key, tally in tallies.items():
            if rule := rule_from_votes(
                rule_key,
                read_votes(self._database, rule_key),
                tally,
                sum(tally) / (cast or 1),
                self._standing,
            ):
                self._run("REPLACE INTO rules VALUES (?, ?)", (rule_key, msgspec.json.encode(rule)))
            else:
                self._run("DELETE FROM rules WHERE rule_key = ?", (rule_key,))

    def _tally(self, rule_key: str) -> Tally:
        return Tally(
            *self._run("SELECT accepted, rejected FROM tallies WHERE rule_key = ?", (rule_key,)).fetchone()
            or ()
        )

    def _find(self, name: str) -> Record | None:
        row = self._run("SELECT body FROM records WHERE id = ?", (name,)).fetchone()
        return decode_record(row[0]) if row else None

    def _standing(self, name: str) -> Record | None:
        row = self._run("SELECT body FROM records WHERE id = ? AND stands", (name,)).fetchone()
        return decode_record(row[0]) if row else None

    def _get(self, name: str) -> Record:
        if record := self._find(name):
            return record
        raise sqlite3.DatabaseError(f"the index has lost record {name}")
