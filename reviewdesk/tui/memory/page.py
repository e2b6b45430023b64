"""What the memory screen needs from each of its pages."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, ClassVar, Generic, Literal, NamedTuple, ParamSpec, TypeVar

from reviewdesk.background import in_thread
from reviewdesk.comments.records import Record
from reviewdesk.errors import BadInput
from reviewdesk.hindsight.forget import forget, records_named
from reviewdesk.tui.dialogs.confirm import confirm
from reviewdesk.view.spans import Spans

if TYPE_CHECKING:
    from reviewdesk.review.session import Review
    from reviewdesk.tui.app import Desk

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")

MOST_ITEMS = 200  # Searching finds the rest.


class TabCommand(NamedTuple):
    key: str
    hint: str
    run: Callable[[], Awaitable[str]]  # What it returns is said.


class MemoryTab(Generic[T]):
    title: ClassVar[str]
    # A list alone; a list above the chosen item's details; or one item's details at a time.
    layout: ClassVar[Literal["list", "split", "text"]]

    def __init__(self, desk: Desk, review: Review) -> None:
        self.desk = desk
        self.review = review
        self.query = ""
        self.items: Sequence[T] = ()
        self.index = 0

    async def load(self) -> Sequence[T]:
        raise NotImplementedError

    def commands(self) -> list[TabCommand]:
        return []

    def empty(self) -> str:
        """Why there is nothing, and what to do about it."""
        raise NotImplementedError

    def rows(self, item: T, width: int) -> list[Spans]:
        return []

    def details(self, item: T, width: int) -> list[Spans]:
        return []

    @property
    def chosen(self) -> T:
        if not self.items:
            raise BadInput("There is nothing here to act on.")
        return self.items[self.index]

    def matches(self, *texts: str | None) -> bool:
        haystack = " ".join(filter(None, texts)).lower()
        return all(word in haystack for word in self.query.lower().split())

    async def change(self, work: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
        """Change the log, and let the review and the team's bank follow."""
        result = await in_thread(work, *args, **kwargs)
        self.desk.redraw(self.review.rejudge())
        self.desk.settle()
        return result

    async def erase(self, key: str, what: str) -> str:
        """`key` is a comment's, a record's or a written rule's id."""
        if not await confirm(self.desk, f"Erase {what}, here and for your teammates? This cannot be undone."):
            return ""
        review = self.review
        records: list[Record] = await in_thread(records_named, review.log, key)
        await self.change(forget, review.log, review.person, records, self.desk.workbench.scrub)
        review.prompts = review.store.prompts()  # Without those that quoted it.
        return "Erased. Teammates' copies go at their next sync."
