"""A general statement about what the team wants."""

from typing import Literal, NamedTuple

from reviewdesk.core.comment import Category


class Rule(NamedTuple):
    id: str  # Short, and the same on every machine that has the same log.
    text: str
    effect: Literal["hold", "favour"]
    origin: Literal["votes", "never", "written", "repository"]
    category: Category | None = None
    accepted: int = 0
    rejected: int = 0
    paths: tuple[str, ...] = ()
    by: str | None = None
    at: str | None = None
