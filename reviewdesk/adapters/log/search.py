"""Finds records by their words, at a cost that does not grow with the log."""

import sqlite3
from collections import Counter
from collections.abc import Iterable

from reviewdesk.core.records import Decision, Experience, Record
from reviewdesk.core.wording import words

# Apart, so that a flood of one kind cannot crowd out the others.
SHELVES = ("experiences", "accepts", "rejects")
SCHEMA = "".join(
    f"CREATE VIRTUAL TABLE {shelf} USING fts5(words, content='', detail=none, columnsize=0, tokenize=ascii);"
    for shelf in SHELVES
)
_DEPTH = 200  # Of the records that have a word, only this many of the latest are looked at.


class WordIndex:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._run = database.execute
        self._having: dict[tuple[str, str], list[int]] = {}

    def add(self, offset: int, record: Record) -> None:
        if isinstance(record, Decision | Experience):
            self._run(f"INSERT INTO {_shelf(record)} (rowid, words) VALUES (?, ?)", (offset, _words(record)))

    def remove(self, offset: int, record: Record) -> None:
        if isinstance(record, Decision | Experience):
            shelf = _shelf(record)
            self._run(
                f"INSERT INTO {shelf} ({shelf}, rowid, words) VALUES ('delete', ?, ?)",
                (offset, _words(record)),
            )

    def purge(self) -> None:
        """Until its segments are merged, FTS5 keeps the words of what was removed."""
        for shelf in SHELVES:
            self._run(f"INSERT INTO {shelf} ({shelf}) VALUES ('optimize')")

    def best(self, text: str, shelves: Iterable[str]) -> list[int]:
        """The offsets of records, by how many words they share with the text. Rare words count double."""
        scores: Counter[int] = Counter()
        stems = sorted(words(text))
        for shelf in shelves:
            for stem in stems:
                offsets = self._latest_having(shelf, stem)
                scores.update(offsets if len(offsets) == _DEPTH else offsets * 2)
        return sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True)

    def _latest_having(self, shelf: str, stem: str) -> list[int]:
        if (shelf, stem) not in self._having:
            query = f"SELECT rowid FROM {shelf}(?) ORDER BY rowid DESC LIMIT {_DEPTH}"
            self._having[shelf, stem] = [offset for (offset,) in self._run(query, (f'"{stem}"',))]
        return self._having[shelf, stem]


def _shelf(record: Decision | Experience) -> str:
    return f"{record.verdict}s" if isinstance(record, Decision) else "experiences"


def _words(record: Decision | Experience) -> str:
    comment = record.comment
    added = record.reason if isinstance(record, Decision) else record.lesson
    parts = (comment.path, comment.rule_code, comment.category, comment.cause, added, comment.code[:200])
    return " ".join(sorted(words(comment.message) | words(" ".join(filter(None, parts)))))
