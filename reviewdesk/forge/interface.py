"""Where pull requests live. Every call blocks, and fails with a `DeskError`."""

from contextlib import AbstractContextManager
from typing import Literal, NamedTuple, Protocol

from reviewdesk.diff.hunks import Side
from reviewdesk.diff.pull_request import InboxEntry, PullRef, Reaction, RepoRef, Thread, ThreadReply
from reviewdesk.errors import Unavailable
from reviewdesk.secrets import Masked

ReviewEvent = Literal["comment", "approve", "request-changes"]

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


class InlineComment(NamedTuple):
    anchor: DiffPosition
    body: Masked


class Submission(NamedTuple):
    commit: str
    event: ReviewEvent
    body: Masked
    comments: tuple[InlineComment, ...] = ()


class PostedReview(NamedTuple):
    """One of the user's own reviews on the pull request."""

    body: str
    commit: str
    event: ReviewEvent | None  # None once it is dismissed.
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


class Forge(Protocol):
    def viewer(self) -> str | None:
        """The user's login; None for an app's token, and empty where the server does not say."""

    def inbox(self) -> list[InboxEntry]: ...

    def status(self, ref: PullRef) -> PullStatus: ...

    def turn_to_write(self) -> AbstractContextManager[None]:
        """Keep this machine's other processes from writing between a look and the write that rests on it."""

    def submit(self, ref: PullRef, submission: Submission) -> str:
        """Send it once, never again, and return the review's address."""

    def threads(self, ref: PullRef) -> tuple[Thread, ...]: ...

    def reply(self, ref: PullRef, thread: Thread, body: Masked) -> ThreadReply:
        """Send it once, never again."""

    def set_resolved(self, thread: Thread, resolved: bool) -> None: ...

    def recent(self, repo: RepoRef, limit: int) -> list[PullRef]: ...

    def thumbs(self, repo: RepoRef, reply: ThreadReply) -> list[Reaction]: ...

    def is_member(self, repo: RepoRef, login: str) -> bool | None:
        """Whether that is an owner, member or collaborator; None if GitHub will not say."""
