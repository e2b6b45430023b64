"""A team's bank, and this machine's account of it. Every failure is an `Unavailable`."""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

from reviewdesk.core.memory.bank import Answer, Document, Hit, Operation, Page, Shelf
from reviewdesk.core.secrets import Masked


class Bank(Protocol):
    @property
    def url(self) -> str: ...

    @property
    def name(self) -> str:
        """The server, in words that are safe to show."""

    async def load(self) -> None:
        """Get the client ready. It is slow, and involves no server."""

    async def version(self) -> str: ...

    async def create(self) -> None: ...

    async def page(self, offset: int, limit: int) -> Page | None:
        """At most `limit` documents, or None if the bank does not exist yet."""

    async def retain(self, operation: str, documents: Sequence[Document]) -> str:
        """Queue them, and return the operation's id. The server ignores a repeat of an id."""

    async def status(self, operation: str, sample: str) -> Operation:
        """`sample` is one of the operation's documents."""

    async def erase(self, document: str) -> None: ...

    async def recall(self, query: Masked, shelves: Sequence[Shelf], floor: float) -> list[Hit]:
        """Closest first."""

    async def reflect(self, question: Masked, context: Masked | None) -> Answer: ...

    async def delete(self) -> None:
        """Delete the whole bank."""

    async def aclose(self) -> None: ...


class Ledger(Protocol):
    """What the bank holds and what it still lacks. It can be rebuilt from the log and the bank.

    Calls block. Several processes may share one ledger.
    """

    def bookmark(self) -> tuple[int, str | None]:
        """The position up to which the log has been taken in, and a record that stands before it."""

    def take_in(self, records: Collection[str], position: int, last: str) -> None:
        """Move the bookmark, and queue those of the records that the bank lacks."""

    def note_erasures(self, erasures: Mapping[str, str]) -> None:
        """Takes each erasure's id, and the id of the record that it erases."""

    def start_over(self) -> None: ...

    def lacking(self, documents: Collection[str]) -> set[str]: ...

    def add(self, documents: Collection[str]) -> None: ...

    def remove(self, document: str) -> None: ...

    def size(self) -> int: ...

    def mark(self) -> int:
        """A point in time for `keep_only`."""

    def keep_only(self, documents: Collection[str], mark: int) -> None:
        """Of the documents known at `mark`, the bank has lost all but these."""

    def doomed(self) -> list[str]:
        """Documents whose erasure has reached the bank."""

    def pending(self) -> int:
        """How many records are queued or on their way."""

    def claim(self, operation: str, limit: int) -> list[str]:
        """Give queued records to an operation, so that no other process sends them too."""

    def operations(self, limit: int) -> dict[str, list[str]]:
        """The oldest unfinished operations, with their records."""

    def reassign(self, operation: str, successor: str | None) -> None:
        """With no successor, its records are queued again."""

    def finish(self, records: Collection[str]) -> None:
        """These need no sending any more."""
