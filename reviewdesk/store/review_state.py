"""The state of a review that is saved so that it can resume. `reviews.py` stores it."""

from collections.abc import Mapping
from typing import NamedTuple

from reviewdesk.comments.comment import Category, Comment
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


class UserWriting(NamedTuple):
    """What a person wrote. It cannot be computed again, so it is not in the cache."""

    own: tuple[Comment, ...] = ()
    edits: Mapping[str, CommentEdit] = {}
    drafts: Mapping[str, str] = {}  # Half-written text, by what it is meant for.
    edited: tuple[Comment, ...] = ()  # The sources' comments that have an edit, should the cache lose them.
    versions: Mapping[str, str] = {}  # The file versions that own comments are anchored to.
