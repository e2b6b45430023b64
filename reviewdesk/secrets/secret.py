"""A found secret, and the tests of whether a value is random, an example or a placeholder."""

import re
from typing import NamedTuple

MASK = "[MASKED]"

# How sure a finder is.
POSSIBLE = 0  # Worth hiding, but not worth a comment.
LIKELY = 1  # Worth a comment, except in tests and documents, where such values are made up.
CERTAIN = 2

_EXAMPLE_WORDS = (
    r"example|sample|dummy|fake|test|demo|your|change|replace|placeholder|redacted|fixme|xxxx|\.\.\."
)
_PLACEHOLDER = (
    r"(?:\$(?:[A-Z_][A-Z\d_]*+|[a-z_][A-Za-z_]*+\d?|\d\d?))+(?:[./]\w+)*|<.*>\]*|%\w+%|\$env:\w+|\\\(\w+\)|(?:%\(?[a-z_]*\)?[a-z%])+|@\w+@"
    r"|[\W_]*|[xX]+|[~^>=]*\d{1,3}\.\d{1,3}\.\d{1,3}"  # The last is a package's version.
)
_TEMPLATE = r"^\$[{(][\w{]|\$\{[A-Za-z_]\w*[}:]|\{[{%][ .\w-]|\{[A-Za-z_][\w.\[\]()'\"]*\}|^\{\d\}$"
# Between two strings, as in `"password='" + given + "'"`.
_CONCATENATION = r"[\"']? ?(?:[+.,%&]|\|\|) | ?\+\w+\+|[,)]|[\"'] ?(?:[+.]\$?\w.*[+.] ?[\"']|\+ ?$)"
# A short word or a usual default; a path or a dotted name; the name of a secret that is kept elsewhere.
_PLAIN = (
    r"[A-Za-z-]{1,7}|(?i:password|postgres(?:ql)?|required|optional)|[A-Za-z_-]*[./:][A-Za-z_./:-]*|[A-Z_]+_[A-Z]+"
    r"|(?=.*(?:[_-]|[a-z][A-Z]))[A-Za-z_-]*(?i:passw|secret|token|credential|(?<![a-z])(?:key|tls|cert))[A-Za-z_-]*"
)


class Secret(NamedTuple):
    start: int
    end: int
    code: str  # The kind, as a rule's code.
    name: str  # The kind, for people.
    confidence: int


def looks_like_example(value: str) -> bool:
    return re.search(_EXAMPLE_WORDS, value.lower()) is not None


def looks_mixed(value: str) -> bool:
    """Whether it has digits where a word or a variable's name would not."""
    return re.search(r"\d\d|\d[A-Za-z]|[a-z]{5}\d", value) is not None


def looks_random(value: str) -> bool:
    """Whether it is long, and jumps between digits, capitals and small letters more than words do."""
    if len(value) < 16 or not re.fullmatch(r"[\w+/=.~-]+", value, re.ASCII):
        return False
    jumps = len(re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+", value)) / len(value)
    if len(re.findall(r"[0-9]+", value)) >= 3:
        return jumps >= 0.25
    in_words = sum(map(len, re.findall(r"[a-z]{3,}", value))) / len(value)
    return jumps >= 0.3 and in_words < 0.35


def is_placeholder(value: str) -> bool:
    """Whether it is a variable, a template or a row of stars, where the secret itself would be."""
    return MASK in value or bool(re.fullmatch(_PLACEHOLDER, value[:200]) or re.search(_TEMPLATE, value[:200]))


def is_concatenation(value: str) -> bool:
    return re.match(_CONCATENATION, value) is not None


def confidence_in(password: str) -> int:
    """A short word is more often a default, and a phrase a label, than anyone's real password."""
    is_plain = (
        len(password) < 6 or " " in password or not password.isascii() or re.fullmatch(_PLAIN, password)
    )
    return POSSIBLE if is_plain or looks_like_example(password) else LIKELY
