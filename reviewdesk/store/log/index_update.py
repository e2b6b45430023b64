"""Works new records into the index, so that the result is the same in whatever order they come."""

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
from reviewdesk.rules.rule_text import rule_on
from reviewdesk.rules.votes import LASTING, WINDOW, Vote, unfaded, votes_of
from reviewdesk.store.log import word_search as search
from reviewdesk.store.log.journal import JournalLine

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
    topic, at, record, say, weight, mislabelled, PRIMARY KEY (topic, at, record)
) WITHOUT ROWID;
CREATE INDEX by_say ON votes (topic, say, at, record);
CREATE TABLE tallies (topic PRIMARY KEY, accepted, rejected) WITHOUT ROWID;
CREATE TABLE rules (topic PRIMARY KEY, body) WITHOUT ROWID;
"""
TOTALS = "all decisions"  # Counted like a topic, which no rule can be about.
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
_ENTANGLED = """
SELECT 1 FROM records INDEXED BY every_by_subject WHERE subject = ?
UNION ALL SELECT 1 FROM records INDEXED BY every_by_subject WHERE subject = ? AND by = ? LIMIT 1
"""
_VOTES = "SELECT at, record, say, weight, mislabelled FROM votes"
_LATEST_VOTES = f"{_VOTES} WHERE topic = ? ORDER BY at DESC, record DESC LIMIT {WINDOW}"
_EARLIER_VOTES = f"""
{_VOTES} INDEXED BY by_say WHERE topic = ? AND say = ? AND (at, record) < (?, ?)
ORDER BY at DESC, record DESC LIMIT ?
"""
_EPOCH = datetime.fromtimestamp(0, UTC)


def micros(at: datetime) -> int:
    return (at - _EPOCH) // timedelta(microseconds=1)


class IndexUpdate:
    """One batch of records, inside one transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._run = database.execute
        self._database = database
        self._gained: defaultdict[str, Counter[str]] = defaultdict(Counter)  # By topic, then by what is said.
        self.erased: set[str] = set()  # Records whose text is still in the journal.
        self.touched: set[str] = set()  # Comments and places whose standing decisions changed.

    def apply(self, entries: Iterable[JournalLine]) -> None:
        for offset, line, record in entries:
            if record:
                self._add(offset, line, record)
        if self.erased:
            search.purge(self._database)
        for topic, says in self._gained.items():
            self._run(_TALLY, (topic, says["accept"], says["reject"] + says["never"]))
        if topics := self._gained.keys() - {TOTALS}:
            self._derive_rules(topics)

    def _add(self, offset: int, line: bytes, record: Record) -> None:
        about = record if isinstance(record, Decision | FixRecord) else None
        pointer = record.record if isinstance(record, Undo | Erasure) else None
        subject = about.comment.id if about else pointer
        # Nearly always nothing points at it and it replaces nothing. Then it stands, with no more look-ups.
        is_plain = not self._run(_ENTANGLED, (record.id, subject, record.by)).fetchone()
        row = (
            *(offset, record.id, kind_of(type(record)), micros(record.at), record.by, subject),
            code_key(record.comment.path, record.comment) if isinstance(record, Decision) else None,
            *((about.comment.path, about.change_author) if about else (None, None)),
            record.verdict if isinstance(record, Decision) else None,
            is_plain,
            line,
        )
        if not self._run("INSERT OR IGNORE INTO records VALUES (?,?,?,?,?,?,?,?,?,?,0,?,?)", row).rowcount:
            return
        search.add(self._database, offset, record)
        if is_plain:
            self._count(record, stands=True)
        else:
            self._settle(record)
        if pointer and isinstance(target := self._find(pointer), Erasable):
            self._settle(target)

    def _settle(self, record: Record) -> None:
        """Apply the undos and erasures that point at a record, whether they came before it or after."""
        pointers = self._run("SELECT kind, by FROM records WHERE subject = ?", (record.id,)).fetchall()
        if not isinstance(record, Erasable):
            pointers = []
        erased = any(kind == "erasure" for kind, _ in pointers)
        undone = erased or any(kind == "undo" and may_undo(person, record) for kind, person in pointers)
        if undone:
            self._run("UPDATE records SET undone = 1 WHERE id = ?", (record.id,))
        if isinstance(record, Decision):
            self._elect(record)
        else:
            self._stand(record, not undone)
        if erased:
            (offset,) = self._run(
                "DELETE FROM records WHERE id = ? RETURNING offset", (record.id,)
            ).fetchone()
            search.remove(self._database, offset, record)
            self.erased.add(record.id)

    def _elect(self, decision: Decision) -> None:
        """Of one person's decisions on a comment, the latest that is not undone stands."""
        key = (decision.comment.id, decision.by)
        winner, holder = (
            self._run(query, key).fetchone() for query in (_LATEST_DECISION, _STANDING_DECISION)
        )
        if winner != holder:
            for row, stands in ((holder, False), (winner, True)):
                if row:
                    self._stand(decision if row[0] == decision.id else self._get(row[0]), stands)

    def _stand(self, record: Record, stands: bool) -> None:
        change = self._run(
            "UPDATE records SET stands = ?1 WHERE id = ?2 AND stands != ?1", (stands, record.id)
        )
        if change.rowcount:
            self._count(record, stands)

    def _count(self, record: Record, stands: bool) -> None:
        """Cast the votes of a record that has come to stand, or withdraw those of one that no longer does."""
        step = 1 if stands else -1
        if isinstance(record, Decision):
            self._gained[TOTALS][record.verdict] += step
            self.touched |= {record.comment.id, code_key(record.comment.path, record.comment)}
        for topic, say, weight, mislabelled, _ in votes_of(record):
            key = (topic, micros(record.at), record.id)
            if stands:
                self._run("INSERT INTO votes VALUES (?, ?, ?, ?, ?, ?)", (*key, say, weight, mislabelled))
            else:
                self._run("DELETE FROM votes WHERE topic = ? AND at = ? AND record = ?", key)
            self._gained[topic][say] += step

    def _derive_rules(self, topics: set[str]) -> None:
        # A vote on one category changes every other's share, and with it the evidence that they need.
        tallies = {topic: self._tally(topic) for topic in {*topics, *CATEGORIES}}
        cast = sum(sum(tallies[category]) for category in CATEGORIES)
        for topic, tally in tallies.items():
            if rule := rule_on(topic, self._votes(topic), tally, sum(tally) / (cast or 1), self._get):
                self._run("REPLACE INTO rules VALUES (?, ?)", (topic, msgspec.json.encode(rule)))
            else:
                self._run("DELETE FROM rules WHERE topic = ?", (topic,))

    def _votes(self, topic: str) -> list[Vote]:
        """The latest, after the few older ones that do not fade."""
        rows = self._run(_LATEST_VOTES, (topic,)).fetchall()
        if len(rows) == WINDOW:
            start = rows[-1][:2]
            for say, most in LASTING.items():
                rows += self._run(_EARLIER_VOTES, (topic, say, *start, most))
        votes = [Vote(topic, say, weight, odd, record) for _, record, say, weight, odd in sorted(rows)]
        return unfaded(votes[:-WINDOW]) + votes[-WINDOW:]

    def _tally(self, topic: str) -> Tally:
        return Tally(
            *self._run("SELECT accepted, rejected FROM tallies WHERE topic = ?", (topic,)).fetchone() or ()
        )

    def _find(self, name: str) -> Record | None:
        row = self._run("SELECT body FROM records WHERE id = ?", (name,)).fetchone()
        return decode_record(row[0]) if row else None

    def _get(self, name: str) -> Record:
        if record := self._find(name):
            return record
        raise sqlite3.DatabaseError(f"the index has lost record {name}")
