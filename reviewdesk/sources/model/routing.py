"""How risky a file's change is, which decides its model and its place in the queue."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reviewdesk.diff.hunks import FileDiff, Hunk
from reviewdesk.diff.languages import language_of
from reviewdesk.diff.pieces import pieces
from reviewdesk.rules.briefing import Briefing
from reviewdesk.secrets import find_secrets
from reviewdesk.sources.model.sensitive import sensitive_topics

PLAIN_COMPLEXITY = 20  # One for each changed line of code, and more for each branch.
_BRANCH = 3

_READ_BYTES = 1_000_000  # A change is complex long before this, so the rest cannot alter its model.

_BRANCHES = (
    r"\b(?:if|elif|elsif|unless|for|foreach|while|loop|case|when|catch|except|rescue|and|or)\b|&&|\|\|"
)
_PROSE = (
    ".md",
    ".markdown",
    ".rst",
    ".txt",
    ".adoc",
    ".po",
    "readme",
    "license",
    "changelog",
    "authors",
    ".gitignore",
)
_NOT_PROSE = ("cmakelists.txt", "requirements.txt")
# A comment, or a sentence as in a docstring. Its "if" is no branch, and its "session" no code.
_WORDS_ALONE = (
    r"\W*|(?:# |//|-- |:\w+|\.\. ).*|(?:/\*|\* |\*/).*(?<![;{])"
    r"|(?![A-Z]{3}|(?:select|insert|update|delete|rm|curl) )"
    r"(?:\"{3})?(?:[\w'`.,:~/-]++ ++){5,}+[\w'`.,~/-]++(?:\"{3})?"
)


class Route(NamedTuple):
    strong: bool
    reason: str
    risk: int


def route(file: FileDiff, briefing: Briefing) -> Route:
    """In doubt, the strong model: a plain one that misses a defect saves nothing."""
    hunks = list(_opening(file))
    lines = [line for hunk in hunks for line in hunk.lines()]
    is_prose = file.path.lower().endswith(_PROSE) and not file.path.lower().endswith(_NOT_PROSE)
    words_alone = re.compile(_WORDS_ALONE).fullmatch
    around = [line for line in lines if not is_prose and not words_alone(line.text.strip())]
    code = [line.text for line in around if line.sign != " "]
    complexity = len(code) + _BRANCH * len(re.findall(_BRANCHES, "\n".join(code)))
    language = language_of(file.path)

    def strong(reason: str, rank: int) -> Route:
        return Route(True, reason, rank * 1000 + min(complexity, 999))

    # Its function and neighbours count too: a flipped comparison says nothing of the password above it.
    text = "\n".join([file.path, *(hunk.section for hunk in hunks), *(line.text for line in around)])
    if not is_prose and (topics := sensitive_topics(file.path, text)):
        return strong(f"sensitive code: {topics[0]}", 3 + min(len(topics), 3))
    if file.path in briefing.defect_paths:
        return strong("accepted defects in this file", 3)
    if code and language and any(spot.language == language.name for spot in briefing.weak_spots):
        return strong("a weak spot", 2)
    if complexity > PLAIN_COMPLEXITY:
        return strong("complex change", 1)
    if find_secrets("\n".join(line.text for line in lines)):
        return strong("sensitive code: secrets", 4)
    if code and language is None:
        return strong("unknown kind of file", 1)
    return Route(False, "small, simple change" if code else "prose only", complexity)


def _opening(file: FileDiff) -> Iterator[Hunk]:
    read = 0
    for piece in (piece for hunk in file.hunks for piece in pieces(hunk)):
        yield piece
        read += piece.stop - piece.start
        if read > _READ_BYTES:
            return
