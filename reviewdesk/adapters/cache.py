"""Things that can be made again, in one bounded SQLite file.

A cache must never stop a review: if it cannot be read it is empty, and if it is damaged it starts over.
"""

import os
import sqlite3
import time
import zlib
from _thread import allocate_lock
from collections.abc import Iterable, Sequence
from typing import Any

from reviewdesk.adapters import sqlite_files
from reviewdesk.core.limits import MB

FORMAT_VERSION = 1
MAX_BYTES = 200 * MB

_SCHEMA = """
CREATE TABLE IF NOT EXISTS entries (kind, key, written, value, PRIMARY KEY (kind, key));
CREATE INDEX IF NOT EXISTS by_age ON entries (written);
"""
_USED_BYTES = """
SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
_DROP_OLDEST = """
DELETE FROM entries WHERE rowid IN
    (SELECT rowid FROM entries ORDER BY written LIMIT (SELECT count(*) / 4 + 1 FROM entries))
"""


class SqliteCache:
    def __init__(self, home: str, max_bytes: int = MAX_BYTES) -> None:
        self._path = os.path.join(home, "cache", f"v{FORMAT_VERSION}.sqlite")
        self._max_bytes = max_bytes
        self._lock = allocate_lock()
        self._connection: sqlite3.Connection | None = None

    def get(self, kind: str, key: str) -> str | None:
        if not os.path.exists(self._path):  # The first screen of a first run need not wait for its making.
            return None
        rows = self._run("SELECT value FROM entries WHERE kind = ? AND key = ?", [(kind, key)])
        return _unsealed(rows[0][0]) if rows else None

    def put(self, kind: str, key: str, value: str) -> None:
        self.put_many(kind, [(key, value)])

    def put_many(self, kind: str, entries: Iterable[tuple[str, str]]) -> None:
        now = time.time()
        rows = [(kind, key, now, _sealed(value.encode())) for key, value in entries]
        self._run("REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)
        if any(used > self._max_bytes for (used,) in self._run(_USED_BYTES, [()])):
            self._run(_DROP_OLDEST, [()])

    def drop_containing(self, text: str) -> None:
        """Leave no trace of a text that was erased from the log."""
        self._run("PRAGMA secure_delete = ON", [()])
        self._run("DELETE FROM entries WHERE instr(value, ?)", [(text,)])
        self._run("PRAGMA wal_checkpoint(TRUNCATE)", [()])

    def _run(self, statement: str, bindings: Sequence[Sequence[object]]) -> list[Any]:
        with self._lock:
            for _ in range(2):
                try:
                    self._connection = self._connection or sqlite_files.connect(self._path, _SCHEMA)
                    with self._connection as connection:
                        return [row for values in bindings for row in connection.execute(statement, values)]
                except (sqlite3.OperationalError, OSError):  # Full, read-only or busy: do without.
                    break
                except sqlite3.DatabaseError:
                    self._connection = None
                    sqlite_files.discard(self._path)
        return []


def _sealed(content: bytes) -> bytes:
    """With a checksum in front: SQLite does not notice a byte that changed inside a value."""
    return b"%08x%s" % (zlib.crc32(content), content)


def _unsealed(stored: object) -> str | None:
    if isinstance(stored, bytes) and stored == _sealed(stored[8:]):
        return stored[8:].decode()
    return stored if isinstance(stored, str) else None  # Text has no checksum: the first caches held that.
