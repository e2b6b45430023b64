"""What travels between a log and its team's bank."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from reviewdesk.secrets import Masked

Shelf = Literal["decision", "experience", "bookkeeping"]  # Recall searches only the shelves that it names.


class Document(NamedTuple):
    """One record on its way to the bank."""

    id: str
    text: Masked  # What recall searches.
    at: str
    shelf: Shelf
    metadata: Mapping[str, str]  # Holds the record itself, masked by `shareable`, which comes back exactly.


class Page(NamedTuple):
    """Part of a bank's listing, newest first."""

    documents: Mapping[str, Mapping[str, object]]  # Metadata by id.
    total: int


class Hit(NamedTuple):
    record: str
    closeness: float  # The cosine between the meanings of the query and of the record's text.


class Operation(NamedTuple):
    """What became of a batch of documents."""

    state: Literal["working", "done", "failed", "unknown"]
    reason: str = ""


class Citation(NamedTuple):
    """A memory that an answer rests on."""

    text: str
    record: str | None = None


class Answer(NamedTuple):
    text: str
    memories: Sequence[Citation]
    local_because: str | None = None  # Why it comes from the local log rather than from Hindsight.
