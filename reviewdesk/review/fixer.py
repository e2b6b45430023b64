"""Suggestions that were applied to the working tree, kept so that they can be taken back."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from reviewdesk.comments.comment import Comment
    from reviewdesk.review.fix import AppliedEdit
    from reviewdesk.review.working_tree import WorkingTree


class AppliedFix(NamedTuple):
    comment: Comment
    tree: WorkingTree
    applied: AppliedEdit


class Fixer:
    def __init__(self) -> None:
        self.applied: dict[str, AppliedFix] = {}
        self.reverted: str | None = None  # The comment whose fix the latest `revert` took back.

    def apply(self, comment: Comment, tree: WorkingTree) -> bool:
        """Return False if the fix was there already, as it is after a restart."""
        standing = tree.standing(comment)
        self.applied[comment.id] = AppliedFix(comment, tree, standing or tree.apply(comment))
        return standing is None

    def revert(self, key: str) -> bool:
        """Take back a comment's fix, and say whether there was one."""
        self.reverted = None
        if fix := self.applied.pop(key, None):
            fix.tree.revert(fix.applied)
            self.reverted = key
        return fix is not None
