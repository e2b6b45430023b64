"""TinyDB's storage: a version line, then one line of JSON for each record.

The stock storage rewrites its whole file for every insert, and so loses all of it to a second writer or a
full disk. This one only appends, under a lock, and syncs before it returns.
"""

import contextlib
import fcntl
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, BinaryIO, NamedTuple, NoReturn

import msgspec
from tinydb import TinyDB
from tinydb.storages import Storage
from tinydb.table import Table

from reviewdesk.adapters.files import cannot_write, make_private_folder
from reviewdesk.core.errors import Unavailable
from reviewdesk.core.records import FORMAT_VERSION, Record, decode_record

TABLE = "records"
HEADER = b'{"version":%d}\n' % FORMAT_VERSION
_VERSION = rb'"version"\s*:\s*(\d{1,9})'
_OWN_ID = rb'"id"\s*:\s*"([^"]*)"'  # A record's id stands before its comment's.

_as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Entry(NamedTuple):
    """A line that is neither blank nor the header. Its offset never changes."""

    offset: int
    line: bytes
    record: Record | None  # None if the line is torn or damaged.


class Journal(Storage):
    def __init__(self, path: str) -> None:
        self.path = path

    def read(self) -> dict[str, dict[str, Any]]:
        entries, _ = self.read_from(0)
        return {TABLE: {record.id: msgspec.to_builtins(record) for _, _, record in entries if record}}

    def write(self, data: dict[str, dict[str, Any]]) -> NoReturn:
        raise NotImplementedError("The log is append-only: a change is one more record.")

    def append(self, documents: Iterable[Mapping[str, Any]]) -> None:
        """Store all of them or none."""
        text = "".join([_as_json(document) + "\n" for document in documents])
        lines = text.encode(errors="replace")  # A path that is not UTF-8 must not cost the decision.
        with self._writing(os.O_APPEND | os.O_CREAT) as descriptor:
            size = os.fstat(descriptor).st_size
            if size == 0:
                lines = HEADER + lines
            elif os.pread(descriptor, 1, size - 1) != b"\n":  # A writer was killed in mid-line.
                lines = b"\n" + lines
            try:
                unwritten = memoryview(lines)
                while unwritten:
                    unwritten = unwritten[os.write(descriptor, unwritten) :]
                os.fsync(descriptor)
            except OSError:
                os.ftruncate(descriptor, size)
                raise
            if size == 0:
                self._sync_folders()

    def blank(self, ids: Collection[str]) -> None:
        """Write spaces over records, and over torn copies of them, so that no other line moves."""
        wanted, own_id = {name.encode() for name in ids}, re.compile(_OWN_ID)
        with self._writing() as descriptor, open(descriptor, "rb", closefd=False) as file:
            offset = 0
            for line in file:
                if (found := own_id.search(line)) and found[1] in wanted:
                    os.pwrite(descriptor, b" " * len(line.rstrip(b"\n")), offset)
                offset += len(line)
            os.fsync(descriptor)

    def read_from(self, offset: int, about_bytes: int = -1) -> tuple[list[Entry], int]:
        """Entries, and the offset to go on from. An offset that this journal never gave means the start."""
        with self._reading() as file:
            if file is None:
                return [], 0
            file.seek(max(offset - 1, 0))
            if len(edge := file.read(2)) != 1 and b"\n" not in edge:
                offset = 0
            file.seek(offset)
            lines = file.readlines(about_bytes)
        entries = []
        for line in lines:
            if line.strip() and not (offset == 0 and _version_in(line)):
                entries.append(Entry(offset, line, parse(line)))
            offset += len(line)
        return entries, offset

    def ending_at(self, offset: int, length: int) -> tuple[bytes, int]:
        """The bytes just before an offset, and the journal's size."""
        with self._reading() as file:
            if file is None:
                return b"", 0
            start = max(offset - length, 0)
            return os.pread(file.fileno(), offset - start, start), os.fstat(file.fileno()).st_size

    @contextlib.contextmanager
    def _reading(self) -> Iterator[BinaryIO | None]:
        try:
            if not os.path.lexists(self.path):
                yield None
                return
            with open(self.path, "rb") as file:
                self._lock(file.fileno(), fcntl.LOCK_SH)
                yield file
        except OSError as error:
            raise Unavailable(f"Cannot read {self.path}: {error.strerror}. Check its permissions.") from error

    @contextlib.contextmanager
    def _writing(self, flags: int = 0) -> Iterator[int]:
        try:
            make_private_folder(os.path.dirname(self.path))
            descriptor = os.open(self.path, os.O_RDWR | flags, 0o600)
            try:
                self._lock(descriptor, fcntl.LOCK_EX)
                yield descriptor
            finally:
                os.close(descriptor)
        except OSError as error:
            raise cannot_write(self.path, error) from error

    def _lock(self, descriptor: int, mode: int) -> None:
        fcntl.flock(descriptor, mode)
        start = os.pread(descriptor, 256, 0)
        version = None if start.startswith(HEADER) else _version_in(start.partition(b"\n")[0])
        if version and version > FORMAT_VERSION:
            raise Unavailable(
                f"{self.path} is from a newer Review Desk (format {version}). Upgrade to open it."
            )

    def _sync_folders(self) -> None:
        """A new file is safe only once the folders that name it are."""
        team = os.path.dirname(self.path)
        for folder in (team, os.path.dirname(team)):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


class JournalTable(Table):
    """Inserts without reading, under each record's own id."""

    document_id_class = str  # type: ignore[assignment]
    storage: Journal

    def insert_multiple(self, documents: Iterable[Mapping[str, Any]]) -> list[Any]:
        documents = list(documents)
        self.storage.append(documents)
        return [document["id"] for document in documents]


class Database(TinyDB):
    table_class = JournalTable
    default_storage_class = Journal  # type: ignore[assignment]
    storage: Journal


def parse(line: bytes) -> Record | None:
    try:
        return decode_record(line)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return None


def _version_in(line: bytes) -> int | None:
    found = re.search(_VERSION, line)
    return int(found[1]) if found else None
