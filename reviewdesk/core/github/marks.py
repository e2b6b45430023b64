"""Hidden marks in what is posted. With them, GitHub itself is the record of what has been sent."""

import re
from collections.abc import Iterable
from hashlib import blake2s

from reviewdesk.core.comment import Comment
from reviewdesk.core.pull import Mark

_WORD = r"[\w./:]+(?:-[\w./:]+)*"  # Two hyphens would end the HTML comment.


def comment_mark(comment: Comment) -> str:
    fields = (comment.id, comment.source, comment.category, comment.severity, comment.rule_code)
    words = (field if field and re.fullmatch(_WORD, field) else "?" for field in fields)
    return f"<!-- reviewdesk:1 comment {' '.join(words)} -->"


def mark_in(body: str) -> Mark | None:
    match _words(body, "comment"):
        case [comment, source, category, severity, rule_code] if re.fullmatch(r"\w{1,40}", comment):
            return Mark(comment, source, category, severity, None if rule_code == "?" else rule_code)
        case _:
            return None


def review_mark(keys: Iterable[str]) -> str:
    return f"<!-- reviewdesk:1 review {' '.join(keys)} -->"


def has_review_mark(body: str) -> bool:
    return "<!-- reviewdesk:1 review " in body


def keys_in(body: str) -> set[str]:
    return set(_words(body, "review"))


def keys_of(comment: Comment) -> tuple[str, str]:
    """Its id outlasts an edit. Its words are the same where the id is not, as under another team name."""
    return comment.id, key(comment.path, comment.code, str(comment.occurrence), comment.message)


def key(*parts: str) -> str:
    return blake2s("\0".join(parts).encode(errors="replace"), digest_size=5).hexdigest()


def _words(body: str, kind: str) -> list[str]:
    """Only the last mark counts: an earlier one may stand in quoted code."""
    _, found, rest = body.rpartition(f"<!-- reviewdesk:1 {kind} ")
    return rest.partition("-->")[0].split() if found else []
