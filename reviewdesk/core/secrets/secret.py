"""What the finders of secrets share."""

import re
from typing import NamedTuple

MASK = "[MASKED]"

# How sure a finder is.
POSSIBLE = 0  # Worth hiding, but not worth a comment.
LIKELY = 1  # Worth a comment, except in tests and documents, where such values are made up.
CERTAIN = 2

_MADE_UP = r"example|sample|dummy|fake|test|demo|your|change|replace|placeholder|redacted|fixme|xxxx|\.\.\."
_STAND_IN = (
    r"(?:\$(?:[A-Z_][A-Z\d_]*+|[a-z_][A-Za-z_]*+\d?|\d\d?))+(?:[./]\w+)*|<.*>|(?:%\(?[a-z_]*\)?[a-z%])+|@\w+@"
    r"|[\W_]*|[xX]+|[~^>=]*\d{1,3}\.\d{1,3}\.\d{1,3}"  # The last is a package's version.
)
_TEMPLATE = r"^\$[{(][\w{]|\$\{[A-Za-z_]\w*[}:]|\{[{%][ .\w-]|\{[A-Za-z_][\w.\[\]()'\"]*\}|^\{\d\}$"
_PLAIN = r"[a-z]{1,7}|password|postgres(?:ql)?|[A-Z][A-Za-z-]{0,12}|[A-Za-z-]*[_./:][A-Za-z_./:-]*"


class Secret(NamedTuple):
    start: int
    end: int
    code: str  # The kind, as a rule's code.
    name: str  # The kind, for people.
    confidence: int


def looks_made_up(value: str) -> bool:
    return re.search(_MADE_UP, value.lower()) is not None


def looks_random(value: str) -> bool:
    """Whether it is long, and jumps between digits, capitals and small letters more than words do."""
    if len(value) < 16 or not re.fullmatch(r"[\w+/=.~-]+", value, re.ASCII):
        return False
    jumps = len(re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+", value)) / len(value)
    if len(re.findall(r"[0-9]+", value)) >= 3:
        return jumps >= 0.25
    in_words = sum(map(len, re.findall(r"[a-z]{3,}", value))) / len(value)
    return jumps >= 0.3 and in_words < 0.35


def stands_in(value: str) -> bool:
    """Whether it is a variable, a template or a row of stars, where the secret itself would be."""
    return MASK in value or bool(re.fullmatch(_STAND_IN, value[:200]) or re.search(_TEMPLATE, value[:200]))


def confidence_in(password: str) -> int:
    """A short word is more often a default, and a phrase a label, than anyone's real password."""
    is_plain = (
        len(password) < 6 or " " in password or not password.isascii() or re.fullmatch(_PLAIN, password)
    )
    return POSSIBLE if is_plain or looks_made_up(password) else LIKELY
