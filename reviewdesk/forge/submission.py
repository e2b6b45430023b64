"""A review as GitHub takes it, and what GitHub says about those that it has."""

from typing import Literal, NamedTuple

from reviewdesk.diff.hunks import Side
from reviewdesk.errors import Unavailable
from reviewdesk.secrets import Masked

Stance = Literal["comment", "approve", "request-changes"]

OWN_PULL = "GitHub lets nobody approve or request changes on their own pull request. Post a comment instead."
PENDING_REVIEW = "You have a pending review on GitHub. Submit or discard it there, then try again."


class DiffPosition(NamedTuple):
    path: str
    side: Side
    line: int  # The last of a range.
    start_line: int | None = None

    def __str__(self) -> str:
        lines = f"{self.start_line}-{self.line}" if self.start_line else str(self.line)
        return f"{self.path}:{lines}" + (" (removed)" if self.side == "old" else "")


class Inline(NamedTuple):
    anchor: DiffPosition
    body: Masked


class Submission(NamedTuple):
    commit: str
    stance: Stance
    body: Masked
    comments: tuple[Inline, ...] = ()


class PostedReview(NamedTuple):
    """One of the user's own reviews on the pull request."""

    body: str
    commit: str
    stance: Stance | None  # None once it is dismissed.
    url: str


class PullStatus(NamedTuple):
    head: str
    state: Literal["open", "closed", "merged"] = "open"
    own: bool = False  # The user opened the pull request.
    pending: bool = False  # The user has an unfinished review there.
    reviews: tuple[PostedReview, ...] = ()  # Oldest first.


class NoAnswer(Unavailable):
    """GitHub hung, died or answered rubbish. A write may have arrived all the same."""


class AnchorRefused(Unavailable):
    """GitHub cannot place one of a review's comments, and does not say which."""


class RateLimited(Unavailable):
    def __init__(self, text: str, seconds: float) -> None:
        super().__init__(text)
        self.seconds = seconds
