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


def stands_in(value: str) -> bool:
    """Whether it is a variable, a template or a row of stars, where the secret itself would be."""
    whole = r"\$(?:[A-Z_][A-Z\d_]*|[a-z_][A-Za-z_]*\d?|\d)(?:[./]\w+)*|<.*>|%\(?\w*\)?[sdvq%]|@\w+@|[\W_]*|[xX]+"
    part = r"\$[{(][\w{]|\{[{%]|\{(?:[A-Za-z_][\w.\[\]()'\"]*|\d?)\}"
    return MASK in value or bool(re.fullmatch(whole, value[:200]) or re.search(part, value[:200]))


def confidence_in(password: str) -> int:
    """A plain word is more often a default or a setting than anyone's real password."""
    if looks_made_up(password) or len(password) < 6 or " " in password:
        return POSSIBLE
    if looks_random(password) and len(password) >= 24:
        return CERTAIN
    return POSSIBLE if re.fullmatch(r"[A-Za-z-]{1,13}|[A-Za-z-]*[_./:][A-Za-z_./:-]*", password) else LIKELY
