"""A log as a file to hand over: a line with the version and the team, then one record on each line."""

import json
import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec

from reviewdesk.core.encoding import decode
from reviewdesk.core.errors import BadInput
from reviewdesk.core.limits import MB
from reviewdesk.core.memory.documents import shareable
from reviewdesk.core.records import FORMAT_VERSION, Record, Run

EXPORT_BYTES = 200 * MB


class _Header(msgspec.Struct):
    version: int
    team: str | None = None


class _Stamp(msgspec.Struct):
    """A record that lacked these would get new ones from each import, and so count again."""

    id: str
    at: datetime


class Export(NamedTuple):
    team: str | None
    records: list[Record]
    faults: list[str]  # One for each line that is no record.


def write_export(team: str, records: Sequence[Record]) -> str:
    """In ASCII, which a terminal shows as it is and no mailer re-encodes."""
    parts = (_Header(FORMAT_VERSION, team), *map(shareable, records))
    return "".join(json.dumps(msgspec.to_builtins(part)) + "\n" for part in parts)


def read_export(data: bytes, name: str) -> Export:
    """Also reads a copy of the log's own file."""
    header: _Header | None = None
    records: list[Record] = []
    faults = []
    as_record, as_stamp = msgspec.json.Decoder(Record), msgspec.json.Decoder(_Stamp)
    for number, found_line in enumerate(re.finditer("(?m)^.*$", decode(data)), 1):
        if not (line := found_line[0].strip()):
            continue
        try:
            record = as_record.decode(line)
            as_stamp.decode(line)
        except (msgspec.DecodeError, RecursionError) as error:
            if found := _header_in(line, name):
                header = found
            else:
                faults.append(f"line {number} is no record, and was left out: {error}.")
        else:
            records += [] if isinstance(record, Run) else [shareable(record)]
    if header is None and not records:
        raise BadInput(f"{name} is not a Review Desk log. Make one with 'reviewdesk export'.")
    return Export(header.team if header else None, records, faults)


def _header_in(line: str, name: str) -> _Header | None:
    try:
        header = msgspec.json.decode(line, type=_Header)
    except (msgspec.DecodeError, RecursionError):
        return None
    if header.version > FORMAT_VERSION:
        raise BadInput(f"{name} is from a newer Review Desk (format {header.version}). Upgrade to import it.")
    return header
