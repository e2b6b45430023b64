"""Everything that the desk can open or reach."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from collections.abc import Iterator

    from reviewdesk.core.comment import Comment
    from reviewdesk.core.fix import Applied
    from reviewdesk.core.target import Target
    from reviewdesk.services.ports.drafts import Drafts
    from reviewdesk.services.ports.forge import Forge
    from reviewdesk.services.ports.model import Assistant
    from reviewdesk.services.ports.source import Confirm
    from reviewdesk.services.ports.store import ReviewStore
    from reviewdesk.services.review import Review


class WorkingTree(Protocol):
    def apply(self, comment: Comment) -> Applied: ...

    def standing(self, comment: Comment) -> Applied | None: ...

    def revert(self, applied: Applied) -> None: ...

    def locate(self, path: str) -> str: ...


class Workbench(Protocol):
    def load(self, spec: str | None, staged: bool = False) -> Iterator[Target]:
        """Block, yielding the target again each time that more of it has come."""

    def store(self, target: Target) -> ReviewStore: ...

    def drafts(self, target: Target) -> Drafts: ...

    def review(self, target: Target, confirm: Confirm) -> Review: ...

    def assistant(self) -> Assistant | None: ...

    def forge(self, host: str) -> Forge: ...

    def working_tree(self, target: Target) -> WorkingTree: ...

    def scrub(self, text: str) -> None:
        """Drop whatever the cache holds of a text that was erased from the log."""

    def edit(self, path: str, line: int | None = None) -> None:
        """Block while the user's editor has the terminal."""

    def edit_text(self, text: str) -> str: ...

    def copy(self, text: str) -> None:
        """Reach the clipboard in the ways that a terminal's own escape sequence cannot."""
