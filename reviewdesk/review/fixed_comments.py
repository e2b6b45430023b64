"""The comments of a review that were fixed. They are listed for as long as their change is reviewed."""

import re
from collections.abc import Iterable
from functools import partial

from reviewdesk.background import in_thread
from reviewdesk.comments.comment import Comment
from reviewdesk.comments.following import OwnChanges
from reviewdesk.comments.pinning import Pinner
from reviewdesk.comments.same_problem import is_similar
from reviewdesk.insights.fix_detection import has_run, record_fixes, with_edits
from reviewdesk.review.comment_set import CommentSet
from reviewdesk.review.out_of_sight import out_of_sight
from reviewdesk.review.run import ReviewRun
from reviewdesk.review.writing import CommentWriter
from reviewdesk.store.log.log import Log
from reviewdesk.store.review_state import AddressedComment
from reviewdesk.store.reviews import ReviewStore

_KEPT = 500


class FixedComments:
    def __init__(
        self, store: ReviewStore, pinner: Pinner, writer: CommentWriter, comment_set: CommentSet
    ) -> None:
        self._store, self._pinner, self._writer, self._set = store, pinner, writer, comment_set
        self._changes = OwnChanges(pinner)
        self._found: dict[str, AddressedComment] = {}

    def reread(self) -> None:
        self._found = {each.comment.id: each for each in self._store.fixed_comments()}

    def __bool__(self) -> bool:
        return bool(self._found or self._writer.done)

    def listed(self) -> list[AddressedComment]:
        """A comment that has come back is not fixed."""
        standing = self._set.active_ids()
        every = (self._found | self._writer.done).values()
        return [
            each._replace(comment=self._writer.edited(each.comment))  # A reply may come after the fix.
            for each in every
            if each.comment.id not in standing and self._is_on_change(each.comment)
        ]

    async def record(self, log: Log, person: str, run: ReviewRun) -> bool:
        """Find what was fixed since the last run, and return whether the log gained any of it."""
        for comment in filter(_is_called_done, self._set.active()):
            self.mark_done(comment)
        earlier = [each for each in run.earlier if not each.traits.is_written]
        earlier += (each.comment for each in self.listed() if each.comment.traits.is_written)
        target, current = self._pinner.target, self._set.active()
        hidden = partial(out_of_sight, target, current, {each.id for each in earlier})
        fixes = await in_thread(
            record_fixes, log, self._store, person, target, earlier, current, run.finished, hidden
        )
        self._set.forget_gone(lambda each: has_run(each, run.finished) and each.id not in fixes.unproven)
        self._add(fixes.fixed)
        return bool(fixes.recorded)

    def _add(self, fixed: Iterable[AddressedComment]) -> None:
        """Twins were one comment, and so are one fix."""
        new: list[AddressedComment] = []
        for each in fixed:
            is_twin = any(_are_twins(each.comment, other.comment) for other in new)
            if not (is_twin or each.comment.traits.is_written):
                new.append(self._marked(each))
        if new:
            self.reread()
            self._found |= {each.comment.id: each for each in new}
            self._store.save_fixed_comments(list(self._found.values())[-_KEPT:])

    def mark_done(self, comment: Comment) -> None:
        [done] = with_edits(self._pinner.target, [self._set.unmerged(comment)])
        self._writer.mark_done(self._marked(done))
        self._set.remove([comment])

    def _marked(self, fixed: AddressedComment) -> AddressedComment:
        """With the changed lines nearest to it. A fix may have taken its whole file out of the change."""
        comment = fixed.comment
        path = comment.path if self._pinner.concerns(comment.path) else ""
        near = self._changes.marked(comment._replace(anchor=comment.anchor._replace(path=path))).anchor
        anchor = near._replace(path=comment.path)
        return fixed._replace(comment=comment._replace(anchor=anchor))

    def _is_on_change(self, comment: Comment) -> bool:
        if not comment.anchor.change_lines:
            return not any(file.hunks for file in self._pinner.target.diff.files)
        return self._changes.makes_change(comment.anchor._replace(path=comment.anchor.change_path))


def _is_called_done(comment: Comment) -> bool:
    """Whether the agent that wrote a comment has answered it with "done", and its lines have changed.

    Nothing checks that claim, so a serious comment waits for a person.
    """
    if comment.is_serious or comment.state not in ("open", "accepted"):
        return False
    last = comment.replies[-1] if comment.replies else None
    is_by_writer = last and comment.traits.is_written and last.by == comment.report.author
    return bool(last and is_by_writer and comment.changed and re.match(r"(?i)done\b", last.text))


def _are_twins(one: Comment, other: Comment) -> bool:
    is_same_place = (one.path, one.line, one.code) == (other.path, other.line, other.code)
    return is_same_place and one.source != other.source and is_similar(one, other)
