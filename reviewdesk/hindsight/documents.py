"""A record as one immutable document in the bank, and back."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from reviewdesk.comments.records import (
    FORMAT_VERSION,
    Decision,
    Experience,
    Record,
    Run,
    WrittenRule,
    decode_record,
)
from reviewdesk.diff.hunks import FileDiff
from reviewdesk.diff.skips import never_sent
from reviewdesk.hindsight.messages import Document, Shelf
from reviewdesk.hindsight.note_text import brief, fix_text, note_text
from reviewdesk.secrets import mask

TEXT_LENGTH = 50_000  # Any one record must fit in a reply, or it would block the listing for everyone.

_NAMES = frozenset({"id", "by", "change_author", "review", "record", "rule", "amends", "held_by", "path"})
_CLOSED_SETS = frozenset({"verdict", "why", "effect", "category", "severity"})
_UNMASKED = _NAMES | _CLOSED_SETS
S = TypeVar("S", bound=msgspec.Struct)


class _Stamp(msgspec.Struct):
    id: str
    at: datetime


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
    return Document(record.id, mask(text), record.at.isoformat(), shelf, metadata)


def record_in(key: str, metadata: Mapping[str, object], team: str) -> Record | None:
    """None for whatever is not one of this team's records: anyone with the key can write to a bank."""
    if (metadata.get("version"), metadata.get("team")) != (str(FORMAT_VERSION), team):
        return None
    try:
        record = stamped_record(str(metadata.get("record")))
    except (msgspec.DecodeError, RecursionError):
        return None
    return _masked(record, mask) if record.id == key and not isinstance(record, Run) else None


def stamped_record(text: str) -> Record:
    """Without an id and a time of its own, a record would get new ones from each machine that reads it."""
    record = decode_record(text)
    msgspec.json.decode(text, type=_Stamp)
    return record


def shareable(record: S, hide: Callable[[str], str] = mask) -> S:
    """The record as it may leave this machine."""
    if isinstance(record, Decision | Experience) and _stays_here(record.comment.path):
        changes: dict[str, object] = {
            "comment": replace(record.comment, code="", suggestion=None, cause=None)
        }
        if isinstance(record, Experience):
            changes |= {"fix": "", "replaced": "", "context": ""}
        return _masked(replace(record, **changes), hide)
    return _masked(record, hide)


def _stays_here(path: str) -> bool:
    return never_sent(FileDiff(path, path)) is not None


def _masked(part: S, hide: Callable[[str], str]) -> S:
    fields = msgspec.structs.asdict(part).items()
    changes: dict[str, object] = {
        name: hide(text)[:TEXT_LENGTH]
        for name, text in fields
        if text and isinstance(text, str) and name not in _UNMASKED
    }
    if isinstance(part, Decision | Experience):
        changes["comment"] = _masked(part.comment, hide)
    return replace(part, **changes)
