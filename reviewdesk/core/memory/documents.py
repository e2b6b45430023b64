"""A record as one immutable document in the bank, and back."""

from collections.abc import Mapping
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from reviewdesk.core.diff import FileDiff
from reviewdesk.core.memory.bank import Document, Shelf
from reviewdesk.core.memory.notes import brief, fix_text, note_text
from reviewdesk.core.records import FORMAT_VERSION, Decision, Experience, Record, Run, WrittenRule
from reviewdesk.core.secrets import mask
from reviewdesk.core.skips import never_sent

TEXT_LENGTH = 50_000  # Any one record must fit in a reply, or it would block the listing for everyone.

_NAMES = frozenset({"id", "by", "change_author", "review", "record", "rule", "amends", "held_by", "path"})
S = TypeVar("S", bound=msgspec.Struct)


def document_of(record: Record, team: str) -> Document:
    record = shareable(record)
    shelf: Shelf = "bookkeeping"
    if isinstance(record, Decision):
        text, shelf = note_text(record), "decision"
    elif isinstance(record, Experience):
        text, shelf = fix_text(record) or note_text(record), "experience"
    elif isinstance(record, WrittenRule):
        text = f"Rule: {brief(record.text, 400)}"
    else:
        text = f"Review Desk record: {record.__struct_config__.tag}"
    metadata = {"version": str(FORMAT_VERSION), "team": team, "record": msgspec.json.encode(record).decode()}
    return Document(record.id, text, record.at.isoformat(), shelf, metadata)


def record_in(key: str, metadata: Mapping[str, object], team: str) -> Record | None:
    """None for whatever is not one of this team's records: anyone with the key can write to a bank."""
    stored = metadata.get("record")
    if (metadata.get("version"), metadata.get("team")) != (str(FORMAT_VERSION), team):
        return None
    try:
        record: Record = msgspec.json.decode(str(stored), type=Record)
    except (msgspec.DecodeError, RecursionError):
        return None
    if record.id != key or isinstance(record, Run):
        return None
    # A record without a time would get the time of reading, and so another place in every log.
    return _masked(record) if '"at"' in str(stored) else None


def shareable(record: S) -> S:
    """The record as it may leave this machine."""
    changes: dict[str, object] = {}
    if isinstance(record, Decision | Experience) and _stays_here(record.comment.path):
        changes["comment"] = replace(record.comment, code="", suggestion=None, cause=None)
        if isinstance(record, Experience):
            changes |= {"fix": "", "replaced": "", "context": ""}
    return _masked(replace(record, **changes))


def _stays_here(path: str) -> bool:
    return never_sent(FileDiff(path, path)) is not None


def _masked(part: S) -> S:
    fields = msgspec.structs.asdict(part).items()
    changes: dict[str, object] = {
        name: mask(text)[:TEXT_LENGTH]
        for name, text in fields
        if isinstance(text, str) and name not in _NAMES
    }
    if isinstance(part, Decision | Experience):
        changes["comment"] = _masked(part.comment)
    return replace(part, **changes)
