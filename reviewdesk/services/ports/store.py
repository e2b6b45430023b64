"""Stored things other than the log."""

from collections.abc import Sequence
from typing import Protocol

from reviewdesk.core.comment import Comment
from reviewdesk.core.review import Reading, Writing


class Cache(Protocol):
    """Bounded, and free to forget: whatever goes in can be made again."""

    def get(self, kind: str, key: str) -> str | None: ...

    def put(self, kind: str, key: str, value: str) -> None: ...


class ReviewStore(Protocol):
    """One review's stored parts."""

    def comments(self) -> list[Comment]: ...

    def save_comments(self, comments: Sequence[Comment]) -> None: ...

    def prompts(self) -> list[str]: ...

    def save_prompts(self, prompts: Sequence[str]) -> None: ...

    def reading(self) -> Reading: ...

    def save_reading(self, reading: Reading) -> None: ...

    def writing(self) -> Writing: ...

    def save_writing(self, writing: Writing) -> None: ...
