"""What the log holds. This is the stored format: a change here needs a new version and a migration."""

import uuid
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Literal

from msgspec import Meta, Struct, field, json, structs

from reviewdesk.comments.codec import decode_comment, encode_comment
from reviewdesk.comments.comment import Category, Comment, Severity
from reviewdesk.comments.traits import SourceTraits, traits_of
from reviewdesk.diff.hunks import FileDiff
from reviewdesk.diff.skips import never_sent

FORMAT_VERSION = 1

Verdict = Literal["accept", "reject"]
Why = Literal["wrong", "kind", "once"]
Effect = Literal["hold", "favour"]


class CommentSnapshot(Struct, frozen=True, omit_defaults=True, gc=False):
    """The comment that a record is about, as it read at the time."""

    id: str
    source: str
    path: str
    message: str
    code: str = ""
    occurrence: int = 0
    line: int | None = None
    category: Category | None = None
    severity: Severity = "medium"
    suggestion: str | None = None
    rule_code: str | None = None
    cause: str | None = None
    former_path: str | None = None
    siblings: tuple[str, ...] = ()
    # Its anchor. Records are whole without these, and a reader that does not know them passes them over.
    symbol: str | None = None
    body: str = ""
    copies: int = 1
    neighbours: str = ""
    secret: str | None = None

    @classmethod
    def of(cls, comment: Comment) -> "CommentSnapshot":
        fields = {
            key: value for key, value in encode_comment(comment).items() if key in cls.__struct_fields__
        }
        # Records travel, and what stands in an environment or key file never does.
        if never_sent(FileDiff(comment.path, comment.path)):
            fields |= {"code": "", "suggestion": None, "cause": None, "body": "", "neighbours": ""}
        return cls(**fields)

    @property
    def traits(self) -> SourceTraits:
        return traits_of(self.source)

    def as_comment(self) -> Comment:
        return decode_comment(structs.asdict(self))


class BaseRecord(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="kind", gc=False):
    """Records are ordered by time, then id. They form no cycles, so the garbage collector skips them."""

    by: str
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    at: Annotated[datetime, Meta(tz=True)] = field(default_factory=lambda: datetime.now(UTC))


class Decision(BaseRecord, frozen=True, kw_only=True, tag="decision"):
    review: str
    comment: CommentSnapshot
    verdict: Verdict
    why: Why | None = None
    reason: str | None = None
    overruled: bool = False  # The comment was held when it was decided.
    held_by: str | None = None  # The id of the rule that held it.
    change_author: str | None = None
    link: str | None = None  # The thread that it was learnt from. Such a decision weighs less.


class Undo(BaseRecord, frozen=True, kw_only=True, tag="undo"):
    record: str


class Erasure(BaseRecord, frozen=True, kw_only=True, tag="erasure"):
    """Asks every copy of the log to drop a record's text."""

    record: str


class WrittenRule(BaseRecord, frozen=True, kw_only=True, tag="rule"):
    text: str
    category: Category | None = None
    effect: Effect = "hold"
    paths: tuple[str, ...] = ()
    rule_code: str | None = None  # Narrows it to one check of an analyzer.
    problem: str | None = None  # Narrows it to comments that read like this one.


class RuleRemoval(BaseRecord, frozen=True, kw_only=True, tag="rule-removal"):
    rule: str  # The rule's id.


class FixRecord(BaseRecord, frozen=True, kw_only=True, tag="experience"):
    """A problem, and the edit that made it go away."""

    review: str
    comment: CommentSnapshot
    fix: str  # The code that stands in its place now.
    outcome: str
    change_author: str | None = None
    lesson: str | None = None  # A line that the user added.
    replaced: str = ""  # The code that the edit replaced.
    context: str = ""  # The faulty code with its neighbours.
    amends: str | None = None  # The experience that this one copies, to add a lesson.


class RequestCost(Struct, frozen=True, omit_defaults=True):
    model: str
    reason: str
    seconds: float
    prompt_tokens: int
    completion_tokens: int
    cost: float | None = None
    strong_cost: float | None = None


class RunRecord(BaseRecord, frozen=True, kw_only=True, tag="run"):
    """What a run of a review spent, and what the gate held for the first time."""

    review: str
    requests: tuple[RequestCost, ...] = ()
    held: tuple[CommentSnapshot, ...] = ()


Record = Decision | Undo | Erasure | WrittenRule | RuleRemoval | FixRecord | RunRecord

# The other kinds only point at a record or rule. Erasing one of those would bring back what it ended.
Erasable = Decision | WrittenRule | FixRecord | RunRecord


def decode_record(line: bytes | str) -> Record:
    """Raises `msgspec.DecodeError`, `UnicodeError` or `RecursionError` for whatever is no record."""
    return _decoder().decode(line)


@cache
def _decoder() -> "json.Decoder[Record]":
    return json.Decoder(Record)


def storable(text: str) -> str:
    """Without the lone surrogates by which Python carries bytes that are not UTF-8."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def may_undo(person: str, record: Record) -> bool:
    """People undo only their own records, and anybody what was merely learnt from a thread."""
    return record.by == person or (isinstance(record, Decision) and record.link is not None)
