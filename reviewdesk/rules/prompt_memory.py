"""What the team's memory adds to a prompt, in the order that it stands there."""

from typing import NamedTuple

from reviewdesk.comments.comment import Category
from reviewdesk.rules.rule import Rule


class Note(NamedTuple):
    """One recalled past decision or fix. Its text names nobody."""

    record: str
    text: str
    local: bool  # From the local log rather than from Hindsight.


class WeakSpot(NamedTuple):
    category: Category
    language: str
    times: int

    def __str__(self) -> str:
        return f"{self.category.replace('-', ' ')} in {self.language}, {self.times} times"


class PromptMemory(NamedTuple):
    rules: tuple[Rule, ...] = ()
    weak_spots: tuple[WeakSpot, ...] = ()
    notes: tuple[Note, ...] = ()
    defect_paths: frozenset[str] = frozenset()  # Files in which the team has accepted defects.
