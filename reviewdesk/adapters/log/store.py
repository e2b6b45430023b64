"""The log as services see it: records go into TinyDB, and questions go to the index."""

import json
import os
from _thread import allocate_lock
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from tinydb import where

from reviewdesk.adapters.log.journal import TABLE, Database
from reviewdesk.core.records import (
    Decision,
    Erasable,
    Erasure,
    Experience,
    Record,
    Stamped,
    Verdict,
    storable,
)
from reviewdesk.core.rule import Rule, Tally

if TYPE_CHECKING:
    from reviewdesk.adapters.log.index import Index

R = TypeVar("R", bound=Stamped)

FILE_NAME = "log.jsonl"
_AMONG = "IN (SELECT value FROM json_each(?))"
# The first test is quick, and the second leaves out the names of the fields.
_CONTAINS = """CAST(body AS TEXT) LIKE ? ESCAPE '^' AND json_extract(
    CAST(body AS TEXT), '$.by', '$.at', '$.verdict', '$.why', '$.reason',
    '$.comment.id', '$.comment.path', '$.comment.category', '$.comment.rule_code', '$.comment.message'
) LIKE ? ESCAPE '^'"""
_MOST_WORDS = 20


class JournalLog:
    def __init__(self, folder: str) -> None:
        database = Database(os.path.join(folder, FILE_NAME))
        self._journal = database.storage
        self._table = database.table(TABLE, cache_size=0)
        self._opening = allocate_lock()
        self._opened: Index | None = None

    @property
    def path(self) -> str:
        return self._journal.path

    @property
    def _index(self) -> "Index":
        """Opened late: deciding needs none of it."""
        with self._opening:
            if self._opened is None:
                from reviewdesk.adapters.log.index import Index

                self._opened = Index(self._journal)
            return self._opened

    def append(self, records: Sequence[Record]) -> None:
        if records:
            self._table.insert_multiple(map(msgspec.to_builtins, records))
        if any(isinstance(record, Erasure) for record in records):
            self._index.catch_up()

    def merge(self, records: Sequence[Record]) -> list[Record]:
        offered = {record.id: record for record in reversed(records)}
        with self._index.turn():
            names = storable(_listed(offered))
            known = self._column(f"SELECT id FROM records WHERE id {_AMONG}", names)
            erased = self._column(
                f"SELECT subject FROM records WHERE subject {_AMONG} AND +kind = 'Erasure'", names
            )
            erased |= {record.record for record in records if isinstance(record, Erasure)}
            new = [
                record
                for record in reversed(offered.values())
                if record.id not in known and not (record.id in erased and isinstance(record, Erasable))
            ]
            self.append(new)
            self._index.catch_up()
        return new

    def ids(self) -> set[str]:
        erased = self._column("SELECT subject FROM records WHERE kind = 'Erasure' AND stands")
        return self._column("SELECT id FROM records") | erased

    def since(self, position: int) -> tuple[list[Record], int]:
        self._index.catch_up()  # Finishes any erasure that was interrupted.
        entries, position = self._journal.read_from(position)
        return list({record.id: record for _, _, record in entries if record}.values()), position

    def shared(self) -> list[Record]:
        self._index.catch_up()
        documents = self._table.search(where("kind") != "run")
        records: list[Record] = msgspec.convert(documents, list[Record])
        return sorted(records, key=lambda record: (record.at, record.id))

    def find(self, ids: Collection[str]) -> list[Record]:
        return self._index.records(f"id {_AMONG} ORDER BY at, id", _listed(ids))

    def about(self, comment: str) -> list[Decision | Experience]:
        return self._index.records("subject = ? AND +path IS NOT NULL ORDER BY at, id", comment)

    def records(self, kind: type[R], since: datetime | None = None) -> list[R]:
        from reviewdesk.adapters.log.derive import micros

        start = micros(since) if since else -(2**63)
        # A decision that a later one replaced does not stand, but it is not undone either.
        alive = "NOT undone" if issubclass(kind, Decision) else "stands"
        return self._index.records(f"kind = ? AND {alive} AND at >= ? ORDER BY at, id", kind.__name__, start)

    def standing(
        self,
        *,
        paths: Collection[str] | None = None,
        comments: Collection[str] | None = None,
        change_author: str | None = None,
        verdict: Verdict | None = None,
        containing: str = "",
        latest: int | None = None,
    ) -> list[Decision]:
        return self._standing(
            Decision, latest, containing, subject=comments, path=paths, author=change_author, verdict=verdict
        )

    def totals(self) -> Tally:
        from reviewdesk.adapters.log.derive import TOTALS

        rows = self._index.rows("SELECT accepted, rejected FROM tallies WHERE topic = ?", TOTALS)
        return Tally(*rows[0]) if rows else Tally()

    def experiences(
        self, *, paths: Collection[str] | None = None, change_author: str | None = None
    ) -> list[Experience]:
        return self._standing(Experience, None, "", path=paths, author=change_author)

    def precedents(self) -> "Index":
        self._index.catch_up()
        return self._index

    def similar(self, text: str, limit: int) -> list[Decision | Experience]:
        return self._index.search(text, ("experiences", "accepts", "rejects"), limit)

    def mistakes(self, text: str, limit: int) -> list[Decision | Experience]:
        return self._index.search(text, ("experiences", "accepts"), limit)

    def rules(self) -> list[Rule]:
        return self._index.rules()

    def damaged_lines(self) -> int:
        """How many torn or damaged lines are skipped."""
        return self._index.catch_up().damaged

    def _standing(
        self, kind: type[R], latest: int | None, containing: str, **wanted: str | Collection[str] | None
    ) -> list[R]:
        filters = {column: value for column, value in wanted.items() if value is not None}
        # The first filter is the narrowest. Left to itself, SQLite would walk all records of the kind.
        index = next((column for column in filters if column != "verdict"), "kind")
        tests = [
            f"{column} {'= ?' if isinstance(value, str) else _AMONG}" for column, value in filters.items()
        ]
        values: list[Any] = [
            value if isinstance(value, str) else _listed(value) for value in filters.values()
        ]
        for word in containing.split()[:_MOST_WORDS]:
            tests.append(_CONTAINS)
            values += [_pattern(word)] * 2
        chosen = (
            f"SELECT offset FROM records INDEXED BY by_{index} WHERE {' AND '.join([*tests, 'stands'])} "
            "AND kind = ? ORDER BY at DESC, id DESC LIMIT ?"
        )
        limit = -1 if latest is None else latest
        return self._index.records(f"offset IN ({chosen}) ORDER BY at, id", *values, kind.__name__, limit)

    def _column(self, query: str, *values: object) -> set[str]:
        return {value for (value,) in self._index.rows(query, *values)}


def every_log(home: str) -> list[JournalLog]:
    teams = os.path.join(home, "teams")
    names = sorted(os.listdir(teams)) if os.access(teams, os.R_OK) and os.path.isdir(teams) else []
    folders = (os.path.join(teams, name) for name in names)
    return [JournalLog(folder) for folder in folders if not os.path.islink(folder)]  # A renamed team's.


def _pattern(word: str) -> str:
    stored = json.dumps(word[:200], ensure_ascii=False)[1:-1]
    return "%" + stored.replace("^", "^^").replace("%", "^%").replace("_", "^_") + "%"


def _listed(names: Collection[str]) -> str:
    return json.dumps(list(names), ensure_ascii=False)
