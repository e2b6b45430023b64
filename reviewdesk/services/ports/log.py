"""A team's log. Only what lists all of it may cost more as it grows."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Protocol, TypeVar

from reviewdesk.core.records import Decision, Experience, Record, Stamped, Verdict
from reviewdesk.core.rule import Rule, Tally

if TYPE_CHECKING:
    from reviewdesk.core.learning.gate import Precedents

R = TypeVar("R", bound=Stamped)


class Log(Protocol):
    """The key thread never waits here: its `append` may raise `Busy`, and its answers may lack records that
    another process is still indexing. Those of `precedents`, `about` and `standing(comments=...)` lack none.
    """

    def append(self, records: Sequence[Record]) -> None:
        """Return once they are on disk. Short of an erasure, it never reads the log."""

    def merge(self, records: Sequence[Record]) -> list[Record]:
        """Append those that are not there yet, and return them."""

    def end(self) -> int:
        """The position from which `since` gives only what comes after now."""

    def ids(self) -> set[str]:
        """Of every record that is there, or was until it was erased."""

    def since(self, position: int) -> tuple[list[Record], int]:
        """Records in the order that they came to this machine, and the position to go on from."""

    def find(self, ids: Collection[str]) -> list[Record]: ...

    def about(self, comment: str) -> list[Decision | Experience]:
        """Every record that holds a comment's text, superseded and undone ones too."""

    def shared(self) -> list[Record]:
        """Every record that teammates may have, in order."""

    def records(self, kind: type[R], since: datetime | None = None) -> list[R]:
        """Records of one kind that are not undone or erased, oldest first."""

    def standing(
        self,
        *,
        paths: Collection[str] | None = None,
        comments: Collection[str] | None = None,
        change_author: str | None = None,
        verdict: Verdict | None = None,
        containing: str = "",
        latest: int | None = None,
    ) -> list[Decision]:
        """Each person's latest decision on each comment, unless undone, oldest first."""

    def totals(self) -> Tally:
        """Of the standing decisions."""

    def experiences(
        self, *, paths: Collection[str] | None = None, change_author: str | None = None
    ) -> list[Experience]:
        """Those that are not undone or erased, oldest first."""

    def precedents(self) -> "Precedents":
        """A look-up of standing decisions that is quick enough to use for every comment."""

    def similar(self, text: str, limit: int) -> list[Decision | Experience]:
        """Standing decisions and experiences that share the most words with the text, best first."""

    def mistakes(self, text: str, limit: int) -> list[Decision | Experience]:
        """Like `similar`, without the rejections."""

    def rules(self) -> list[Rule]:
        """Most important first."""

    def take_stale_rules(self) -> list[Rule] | None:
        """If an answer has lacked records since the last call, the rules as they were at the first such."""
