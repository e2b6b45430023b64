"""A comment as it reads on GitHub, and back."""

import html
import re

from reviewdesk.core.comment import OWN, Comment
from reviewdesk.core.github.gfm import closed, defused, span
from reviewdesk.core.github.marks import comment_mark
from reviewdesk.core.secrets import has_mask, mask
from reviewdesk.core.suggestion import fenced
from reviewdesk.core.text import clean, one_line

BODY_LIMIT = 65_536
_TEXT_LIMIT = 40_000  # With a suggestion and the marks, still under GitHub's limit.
_SUGGESTION_LIMIT = 15_000
_QUOTED_LINES = 6


def inline_body(comment: Comment) -> str:
    suggestion = postable_suggestion(comment)
    if suggestion is not None and comment.side == "new":  # GitHub cannot replace removed lines.
        block = fenced(suggestion, "suggestion")
    else:
        block = _as_code(suggestion)
    return _joined(_text(comment), block, _footer(comment), comment_mark(comment))


def loose_body(comment: Comment) -> str:
    """For the review's body, where a comment must say what it is about."""
    where = f"**{span(one_line(comment.where)[:1000])}**" if comment.path else ""
    note = " (that code has changed since)" if comment.changed else ""
    quoted = "\n".join(clean(line[:200]) for line in comment.code.split("\n")[:_QUOTED_LINES])
    is_quoted = comment.source == OWN or comment.line is None  # Without a line, only its code says where.
    code = fenced(mask(quoted)) if quoted.strip() and is_quoted else ""
    return _joined(
        where + note, code, _text(comment), _as_code(postable_suggestion(comment)), _footer(comment)
    )


def own_words(text: str) -> str:
    """A person may mention people and show images, but not leak a secret."""
    return closed(mask(text).strip())


def postable_suggestion(comment: Comment) -> str | None:
    """Committed with one click, a masked suggestion would put the mask into the code."""
    if comment.changed or (code := comment.replacement) is None or len(code) > _SUGGESTION_LIMIT:
        return None
    return None if has_mask(mask(code)) else code.removesuffix("\n")


def is_cut(comment: Comment) -> bool:
    return len(_whole_text(comment, _message(comment))) > _TEXT_LIMIT


def message_in(body: str) -> str:
    """The message of a comment that was posted from here, as nearly as it can be had back."""
    text = re.sub(r"\n\n<sub>.*</sub>\Z", "", body)
    text = re.split(r"\n\n`{3,}suggestion\n", text)[0]
    return html.unescape(re.sub(r"\\([\\`~|\[(])", r"\1", text.replace("@\u200b", "@")))


def _message(comment: Comment) -> str:
    return _joined(comment.message, comment.cause or "")


def _text(comment: Comment) -> str:
    message = _message(comment)
    while len(text := _whole_text(comment, message)) > _TEXT_LIMIT:
        message = message[: len(message) * _TEXT_LIMIT // len(text) - 100] + "\n\n(Cut to fit.)"
    return text


def _whole_text(comment: Comment, message: str) -> str:
    if comment.source == OWN:
        return own_words(message)
    return defused(clean(mask(message).replace("\r\n", "\n")).strip())


def _as_code(suggestion: str | None) -> str:
    if suggestion is None:
        return ""
    return f"Suggested:\n\n{fenced(suggestion)}" if suggestion else "Suggested: delete these lines."


def _footer(comment: Comment) -> str:
    if comment.source == OWN:
        return ""
    labels = (comment.category, comment.severity, comment.author or comment.source, comment.rule_code)
    words = (re.sub(r"[^\w ./:+-]", "", mask(label))[:80] for label in labels if label)
    return f"<sub>{' · '.join(words)}</sub>"


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
