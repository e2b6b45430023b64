"""Things that can be made again, in one bounded SQLite file.

A cache must never stop a review: if it cannot be read it is empty, and if it is damaged it starts over.
While another process writes it, new values wait in memory, and the key thread does not wait with them.
"""

import os
import sqlite3
import time
import zlib
from _thread import RLock
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from reviewdesk.key_thread import is_key_thread
from reviewdesk.limits import MB
from reviewdesk.store import sqlite_files

FORMAT_VERSION = 1
MAX_BYTES = 200 * MB
_BUSY_SECONDS = 5

# SQLite's own waiting would hold the connection, and so keep the key thread from reading.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS entries (kind, key, written, value, PRIMARY KEY (kind, key));
CREATE INDEX IF NOT EXISTS by_age ON entries (written);
PRAGMA busy_timeout = 0;
"""
_USED_BYTES = """
SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
_CHECKPOINT = "PRAGMA wal_checkpoint(TRUNCATE)"  # Its row starts with whether it was kept from finishing.
_DROP_OLDEST = """
DELETE FROM entries WHERE rowid IN
    (SELECT rowid FROM entries ORDER BY written LIMIT (SELECT count(*) / 4 + 1 FROM entries))
"""


class Cache:
    def __init__(self, home: str, max_bytes: int = MAX_BYTES) -> None:
        self._path = os.path.join(home, "cache", f"v{FORMAT_VERSION}.sqlite")
        self._max_bytes = max_bytes
        self._lock = RLock()
        self._unwritten: dict[tuple[str, str], bytes] = {}
        self._connection: sqlite3.Connection | None = None

    def get(self, kind: str, key: str) -> str | None:
        if sealed := self._unwritten.get((kind, key)):
            return _unsealed(sealed)
        if not os.path.exists(self._path):  # The first screen of a first run need not wait for its making.
            return None
        rows = self._run("SELECT value FROM entries WHERE kind = ? AND key = ?", [(kind, key)])
        return _unsealed(rows[0][0]) if rows else None

    def put(self, kind: str, key: str, value: str) -> None:
        self.put_many(kind, [(key, value)])

    def put_many(self, kind: str, entries: Iterable[tuple[str, str]]) -> None:
        sealed = {(kind, key): _sealed(value.encode()) for key, value in entries}
        with self._lock:
            self._unwritten |= sealed
        if not is_key_thread():
            self._persist(self._write)
        elif not self._write():
            from threading import Thread

            Thread(target=self._persist, args=[self._write], name="late write", daemon=False).start()

    def drop_containing(self, text: str) -> None:
        """Leave no trace of a text that was erased from the log."""
        self._persist(self._write)
        self._run("PRAGMA secure_delete = ON", [()])
        self._persist(lambda: self._run("DELETE FROM entries WHERE instr(value, ?)", [(text,)]) is not None)
        self._persist(lambda: not any(row[0] for row in self._run(_CHECKPOINT, [()]) or ()))

    def _write(self) -> bool:
        """Return False if another process is writing."""
        with self._lock:
            now = time.time()
            rows = [(*name, now, value) for name, value in self._unwritten.items()]
            if self._run("REPLACE INTO entries VALUES (?, ?, ?, ?)", rows) is None:
                return False
            self._unwritten.clear()
        if any(used > self._max_bytes for (used,) in self._run(_USED_BYTES, [()]) or ()):
            self._run(_DROP_OLDEST, [()])
        return True

    def _persist(self, attempt: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _BUSY_SECONDS
        while not attempt() and time.monotonic() < deadline:
            time.sleep(0.005)

    def _run(self, statement: str, bindings: Sequence[Sequence[object]]) -> list[Any] | None:
        """The rows, or None if another process is writing."""
        with self._lock:
            for _ in range(2):
                try:
                    self._connection = self._connection or sqlite_files.connect(self._path, _SCHEMA)
                    with self._connection as connection:
                        return [row for values in bindings for row in connection.execute(statement, values)]
                except (sqlite3.OperationalError, OSError) as error:  # Full or read-only: do without.
                    return None if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY") else []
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
