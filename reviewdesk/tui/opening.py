"""A target on its way to the screen: just enough for the first frame, and the rest in the background."""

from __future__ import annotations

from typing import TYPE_CHECKING

from reviewdesk.comments.comment import Comment
from reviewdesk.diff.hunks import Diff
from reviewdesk.diff.repo import NoRepo
from reviewdesk.diff.target import Target
from reviewdesk.store.review_state import ReadingState
from reviewdesk.view.document import DiffDocument

if TYPE_CHECKING:
    from collections.abc import Iterator

    from reviewdesk.app import App
    from reviewdesk.view.sections import ViewOptions

_FILES_IN_VIEW = 3
_SMALL_HUNK, _FEW_COMMENTS = 300, 20


def empty_document(look: ViewOptions) -> DiffDocument:
    return DiffDocument(Target("Review Desk", "", "", Diff()), (), ReadingState(), look)


class Opening:
    def __init__(
        self, workbench: App, spec: str | None, staged: bool, targets: Iterator[Target], first: Target
    ):
        """Block until the file in which the reader left off has come."""
        self.spec, self.staged = spec, staged
        self.store = workbench.store(first)
        self.reading = self.store.reading()
        place, target = self.reading.place, first
        while place and place.path and not target.complete and not target.diff.at(place.path):
            target = next(targets)
        self.target = target
        self.comments = self._followed(self.store.comments())
        self._targets = targets

    @classmethod
    def of(cls, workbench: App, spec: str | None, staged: bool) -> Opening:
        targets = workbench.load(spec, staged)
        return cls(workbench, spec, staged, targets, next(targets))

    def document(self, look: ViewOptions) -> DiffDocument:
        return DiffDocument(self.target, self.comments, self.reading, look)

    def more(self) -> Target:
        """Block until more of the target has come."""
        return next(self._targets)

    def _followed(self, comments: list[Comment]) -> list[Comment]:
        """Last time's comments. Those on the first screen move to where their code stands now."""
        paths = [file.path for file in self.target.diff.files]
        place = self.reading.place
        at = paths.index(place.path) if place and place.path in paths else 0
        in_view = set(paths[max(at - 1, 0) : at + _FILES_IN_VIEW])
        # Following costs a fifth of the time to the first frame, and mostly nothing has moved.
        shown = [comment for comment in comments if comment.path in in_view]
        if len(shown) <= _FEW_COMMENTS and all(map(self._stands, shown)):
            return comments
        from reviewdesk.comments.file_lines import FileVersions
        from reviewdesk.comments.following import Follower
        from reviewdesk.comments.pinning import Pinner

        hunks_only = self.target._replace(tree=NoRepo(), checkout=NoRepo())  # The first frame reads no file.
        follower = Follower(Pinner(hunks_only, FileVersions(self.store.version)))
        followed = (follower.follow(each) if each.path in in_view else each for each in comments)
        return [comment for comment in followed if comment]

    def _stands(self, comment: Comment) -> bool:
        """Whether the comment's code is on the very line where it was."""
        if comment.line is None or comment.changed:
            return True
        for file in self.target.diff.at(comment.path):
            for hunk in file.hunks:
                if 0 <= comment.line - hunk.new_start < hunk.new_count <= _SMALL_HUNK:
                    now = (line.text for line in hunk.lines() if line.number(comment.side) == comment.line)
                    return next(now, None) == comment.code.partition("\n")[0]
        return False
