"""Stored things other than the log."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from reviewdesk.core.comment import Comment
from reviewdesk.core.review import Reading, Writing


class Cache(Protocol):
    """Bounded, and free to forget: whatever goes in can be made again."""

    def get(self, kind: str, key: str) -> str | None: ...

    def put(self, kind: str, key: str, value: str) -> None: ...


class ReviewStore(Protocol):
    """One review's stored parts."""

    def comments(self) -> list[Comment]:
        """What was shown last time, where it was then."""

    def dormant(self) -> list[Comment]:
        """What was not shown as its source said it: twins before their merging, and comments that wait."""

    def has_comments(self) -> bool:
        """False for a new review, and for one that the cache has lost. An empty list counts."""

    def save_comments(self, shown: Sequence[Comment], dormant: Sequence[Comment], person: str) -> None: ...

    def retired(self) -> list[Comment]:
        """What its source no longer says, and whose fix has yet to be looked for."""

    def save_retired(self, comments: Sequence[Comment]) -> None: ...

    def failed_on(self) -> dict[str, dict[str, str]]:
        """By a failing check's basis, the changed files as they read then."""

    def save_failed_on(self, files: dict[str, dict[str, str]]) -> None: ...

    def prompts(self) -> list[str]: ...

    def save_prompts(self, prompts: Sequence[str]) -> None: ...

    def reading(self) -> Reading: ...

    def save_reading(self, reading: Reading) -> None: ...

    def version(self, name: str) -> str | None: ...

    def save_versions(self, versions: Mapping[str, str]) -> None: ...

    def writing(self) -> Writing: ...

    def writing_elsewhere(self) -> dict[str, Writing]:
        """What the person wrote in the team's other reviews, by a name that `change_writing` takes."""

    def change_writing(self, change: Callable[[Writing], Writing], name: str | None = None) -> Writing:
        """Read, change and save it, with no other process's change in between."""


class AllowedHosts(Protocol):
    """The machines that a team's code may go to."""

    def hosts(self) -> list[str]: ...

    def add(self, host: str) -> None: ...
