"""The state of a review that is saved so that it can resume. `reviews.py` stores it."""

from collections.abc import Mapping
from typing import NamedTuple

from reviewdesk.comments.comment import Category, Comment, Reply
from reviewdesk.diff.hunks import Side


class ReadingPosition(NamedTuple):
    """Where the reader is, in terms that survive another width or a changed diff."""

    path: str
    line: int | None = None
    side: Side = "new"
    comment: str | None = None
    row: int = 0  # The cursor's distance from the top of the screen.


class ReadingState(NamedTuple):
    place: ReadingPosition | None = None
    viewed: Mapping[str, str] = {}  # Path to the file's digest when it was marked.
    looked: tuple[int, ...] = ()  # Digests of the hunks that were there at the last look.


class CommentEdit(NamedTuple):
    """A person's wording of a source's comment."""

    message: str
    suggestion: str | None
    category: Category | None


class AddressedComment(NamedTuple):
    """A changed or fixed comment, with the edit that was made to its code. Both texts are masked."""

    comment: Comment
    before: str = ""  # Both are empty if no edit was found.
    after: str = ""


class UserWriting(NamedTuple):
    """What a person and their agents wrote. It cannot be computed again, so it is not in the cache."""

    own: tuple[Comment, ...] = ()  # The comments of both.
    edits: Mapping[str, CommentEdit] = {}
    drafts: Mapping[str, str] = {}  # Half-written text, by what it is meant for.
    edited: tuple[
        Comment, ...
    ] = ()  # The sources' comments with an edit or a reply, should the cache lose them.
    versions: Mapping[str, str] = {}  # The file versions that own comments are anchored to.
    replies: Mapping[str, tuple[Reply, ...]] = {}  # By comment id.
    done: tuple[AddressedComment, ...] = ()  # Written comments that were marked done here.
