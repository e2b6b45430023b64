"""What the finders of secrets share."""

import re
from typing import NamedTuple

MASK = "[MASKED]"

# How sure a finder is.
POSSIBLE = 0  # Worth hiding, but not worth a comment.
LIKELY = 1  # Worth a comment, except in tests and documents, where such values are made up.
CERTAIN = 2


class Secret(NamedTuple):
    start: int
    end: int
    code: str  # The kind, as a rule's code.
    name: str  # The kind, for people.
    confidence: int


def looks_made_up(value: str) -> bool:
    words = "example|sample|dummy|fake|test|demo|your|change|replace|placeholder|redacted|todo|xxxx|foobar"
    return re.search(rf"{words}|\.\.\.", value.lower()) is not None


def looks_random(value: str) -> bool:
    """Whether it is long, and jumps between digits, capitals and small letters more than words do."""
    if len(value) < 16 or not re.fullmatch(r"[\w+/=.~-]+", value, re.ASCII):
        return False
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+", value)
    return len(set(value)) >= 8 and len(runs) >= 0.3 * len(value)
