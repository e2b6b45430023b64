"""Whether a decision was made on the code that a comment is about now."""

from reviewdesk.comments.comment import PARTIAL, Comment
from reviewdesk.comments.records import Decision, Subject, storable


def place_of(path: str, comment: Comment | Subject) -> str:
    """The key under which the log finds the decisions that `same_code` then chooses from."""
    first_line = comment.code.strip().partition("\n")[0]
    return storable(f"{path}\n{''.join(first_line[:400].split())}")


def same_code(decision: Decision, comment: Comment, review: str) -> bool:
    """The same text in the same function, and neither another copy of it nor another secret."""
    earlier = decision.comment
    # A range may have grown, but two that start with a line as common as `try:` may also part ways.
    shorter, longer = sorted(("".join(text.split()) for text in (earlier.code, comment.code)), key=len)
    if not longer.startswith(shorter):
        return False
    if earlier.symbol is None or comment.anchor.symbol is None:
        return _same_without_anchor(earlier, comment, decision.review == review)
    if earlier.secret != comment.anchor.secret or not _same_symbol(earlier.symbol, comment.anchor.symbol):
        return False
    is_only_copy = earlier.copies == comment.anchor.copies == 1 and bool(
        comment.anchor.version or comment.code
    )
    return is_only_copy or earlier.id == comment.id or earlier.neighbours == comment.anchor.neighbours != ""


def has_lapsed(earlier: Subject, comment: Comment) -> bool:
    """Whether a serious comment's function has changed, so that the reason for rejecting it may be gone."""
    return (
        comment.is_serious
        and bool(earlier.body and comment.anchor.body)
        and earlier.body != comment.anchor.body
    )


def _same_symbol(one: str, other: str) -> bool:
    """A patch shows only some of the definitions around a line."""
    if one.startswith(PARTIAL) == other.startswith(PARTIAL):
        return one == other
    partial, whole = (one, other) if one.startswith(PARTIAL) else (other, one)
    return set(filter(None, partial.removeprefix(PARTIAL).split("."))) <= set(whole.split("."))


def _same_without_anchor(earlier: Subject, comment: Comment, same_review: bool) -> bool:
    """For a comment on no line, and for what was recorded with only its code's text and line number."""
    if earlier.id == comment.id:
        return True
    if comment.anchor.secret:
        return same_review and earlier.id in comment.ids
    if earlier.id in comment.ids:
        return same_review or earlier.line == comment.line
    # Its number among the copies shifts as they come and go. The same words under another id are a copy's.
    is_copy = _words(earlier) == _words(comment)
    if comment.history.former_id or comment.anchor.copies > 1 or comment.anchor.occurrence:
        fits = earlier.line == comment.line and comment.history.former_id != comment.id and not is_copy
    else:
        fits = not (same_review and is_copy and comment.code)
    return fits and earlier.occurrence == comment.anchor.occurrence


def _words(comment: Comment | Subject) -> tuple[str, ...]:
    return comment.path, comment.code, comment.source, comment.message
