"""A pull request, beyond its diff."""

from typing import NamedTuple

from reviewdesk.core.diff import Side


class PullRef(NamedTuple):
    host: str
    owner: str
    name: str
    number: int

    def __str__(self) -> str:
        return f"{self.owner}/{self.name}#{self.number}"


class Reply(NamedTuple):
    author: str
    body: str
    at: str


class Thread(NamedTuple):
    id: str
    path: str
    line: int | None  # None when it is outdated or about the whole file.
    side: Side
    replies: tuple[Reply, ...]  # The first one opened the thread.
    resolved: bool = False
    outdated: bool = False
    by_bot: bool = False


class Pull(NamedTuple):
    ref: PullRef
    head: str  # The commit that is being reviewed.
    base: str
    checks: str | None = None  # In words, such as "2 failing, 5 passing".
    threads: tuple[Thread, ...] = ()
    offline: bool = False  # It was opened from the stored copy.
