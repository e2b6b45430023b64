"""An own comment belongs to the change that it was written on, whichever target shows that change."""

from functools import cache
from heapq import nsmallest

from reviewdesk.comments.comment import Comment
from reviewdesk.comments.following import Follower
from reviewdesk.comments.pin import Pinner
from reviewdesk.diff.hunks import Side

_LINES_KEPT = 20
_TELLING_KEY = 8 << 32  # A line's key starts with its length. A line such as "}" is in every change.


class OwnChanges:
    def __init__(self, pinner: Pinner) -> None:
        self._pinner, self._follower = pinner, Follower(pinner)
        self._changed_lines = cache(self._find_changed_lines)

    def marked(self, comment: Comment) -> Comment:
        """With the changed lines nearest to it. One on the whole review takes the first file's."""
        path = comment.path or next((file.path for file in self._pinner.target.diff.files if file.hunks), "")
        lines = self._changed_lines(path)
        keys = [key for key in lines if abs(key) >= _TELLING_KEY] or lines
        nearest = nsmallest(_LINES_KEPT, keys, key=lambda key: abs(lines[key] - (comment.line or 0)))
        return comment._replace(anchor=comment.anchor._replace(change_lines=tuple(nearest), change_path=path))

    def shown(self, written: Comment, *, at_home: bool) -> Comment | None:
        """`at_home` says whether it was written in this review."""
        if not (at_home or written.anchor.change_lines) or not (comment := self._follower.follow(written)):
            return None
        if not self._pinner.concerns(comment.path):
            return None
        if comment.anchor.on_change and not comment.changed:
            listing = self._pinner.listing(comment.path, comment.side)
            lines = range(comment.anchor.start, comment.anchor.start + comment.code.count("\n") + 1)
            is_same = at_home or comment.anchor.symbol == written.anchor.symbol or self._continues(comment)
            return comment if is_same and any(map(listing.is_changed, lines)) else None
        return comment if at_home or self._continues(comment) else None

    def _continues(self, comment: Comment) -> bool:
        """Whether this target makes at least half of the change that the comment was written on."""
        lines = self._changed_lines(comment.path or comment.anchor.change_path)
        return 2 * sum(key in lines for key in comment.anchor.change_lines) >= len(
            comment.anchor.change_lines
        )

    def _find_changed_lines(self, path: str) -> dict[int, int]:
        """Each one's number by its key, which is negative for a removed line."""
        sides: dict[Side, int] = {"new": 1, "old": -1}
        listings = (self._pinner.listing(path, side) for side in sides if self._pinner.target.diff.at(path))
        return {
            sides[listing.side] * key: listing.number(index)
            for listing in listings
            for index, key in enumerate(listing.keys)
            if key and listing.is_changed(index)
        }
