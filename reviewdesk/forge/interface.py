"""Where pull requests live. Every call blocks, and fails with a `DeskError`."""

from contextlib import AbstractContextManager
from typing import Protocol

from reviewdesk.diff.pull_request import InboxEntry, PullRef, Reaction, Reply, RepoRef, Thread
from reviewdesk.forge.submission import PullStatus, Submission
from reviewdesk.secrets import Masked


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

    def reply(self, ref: PullRef, thread: Thread, body: Masked) -> Reply:
        """Send it once, never again."""

    def set_resolved(self, thread: Thread, resolved: bool) -> None: ...

    def recent(self, repo: RepoRef, limit: int) -> list[PullRef]: ...

    def thumbs(self, repo: RepoRef, reply: Reply) -> list[Reaction]: ...

    def is_member(self, repo: RepoRef, login: str) -> bool | None:
        """Whether that is an owner, member or collaborator; None if GitHub will not say."""
