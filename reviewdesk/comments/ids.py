"""Giving a comment that is raised again the id that it already has in this review, and no other's."""

from collections.abc import Iterable

from reviewdesk.comments.comment import Comment, Finding
from reviewdesk.text import short_hash, without_spacing


class KnownIds:
    def __init__(self, followed: Iterable[Comment]) -> None:
        self._owners: dict[str, Comment] = {}
        self._said: dict[tuple[object, ...], Comment] = {}
        for comment in followed:
            self._owners |= dict.fromkeys(comment.ids, comment)
            self._said[_place(comment), comment.message] = comment

    def identified(self, comment: Comment) -> Comment:
        # An id still names a comment whose message a person has edited.
        for known in (
            self._said.get((_place(comment), comment.message)),
            *map(self._owners.get, comment.ids),
        ):
            if known and _is_same_spot(known, comment):
                return comment._replace(
                    id=known.id, history=comment.history._replace(former_id=known.history.former_id)
                )
        if (owner := self._owners.get(comment.id)) and not owner.changed:
            comment = comment._replace(id=short_hash(comment.id, comment.line))
        return (
            comment._replace(history=comment.history._replace(former_id=comment.id))
            if comment.history.former_id in self._owners
            else comment
        )


def _is_same_spot(known: Comment, comment: Comment) -> bool:
    if _place(known) != _place(comment) or known.anchor.secret not in (None, comment.anchor.secret):
        return False
    # One on the file may still mean a line outside the hunks.
    anchor = comment.anchor.symbol, comment.anchor.neighbours
    return (
        comment.line is not None
        or known.anchor.symbol is None
        or (known.anchor.symbol, known.anchor.neighbours) == anchor
    )


def _place(comment: Comment) -> tuple[object, ...]:
    return comment.source, comment.path, comment.side, comment.line, without_spacing(comment.code)


def text_id(team: str, comment: Comment) -> str:
    """The id of a comment whose code stands once in its file. It outlasts a move."""
    code = without_spacing(comment.code) if comment.side == "new" else "-\n" + without_spacing(comment.code)
    return short_hash(team, comment.path, code, comment.anchor.occurrence, comment.source, comment.message)


def anchored_id(team: str, comment: Comment) -> str:
    """The id of a comment whose text does not say which copy of its code, or which secret, it means."""
    copy = comment.anchor.neighbours if comment.anchor.copies > 1 else ""
    return short_hash(
        text_id(team, comment._replace(anchor=comment.anchor._replace(occurrence=0))),
        comment.anchor.symbol,
        copy,
        comment.anchor.secret,
    )


def finding_key_of(finding: Finding) -> str | None:
    """Names a finding that is read again from the same file, whose line numbers are as old as that file."""
    said = (finding.written, finding.path, finding.line, finding.side, finding.message, finding.quote)
    return short_hash(*said) if finding.written else None
