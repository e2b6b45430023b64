"""Suggestions that were applied to the working tree, kept so that they can be taken back."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reviewdesk.core.comment import Comment
    from reviewdesk.core.fix import Applied
    from reviewdesk.services.ports.workbench import WorkingTree


class Fixer:
    def __init__(self) -> None:
        self._applied: dict[str, tuple[WorkingTree, Applied]] = {}

    def apply(self, comment: Comment, tree: WorkingTree) -> None:
        self._applied[comment.id] = tree, tree.apply(comment)

    def revert(self, key: str) -> bool:
        """Take back a comment's fix, and say whether there was one."""
        if key not in self._applied:
            return False
        tree, applied = self._applied.pop(key)
        tree.revert(applied)
        return True
