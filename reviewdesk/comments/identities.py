"""Giving a comment that is raised again the id that it already has in this review, and no other's."""

from collections.abc import Iterable

from reviewdesk.comments.comment import Comment
from reviewdesk.comments.listing import short_hash, squeezed


class Identities:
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
    return comment.source, comment.path, comment.side, comment.line, squeezed(comment.code)
