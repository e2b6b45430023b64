"""What a person writes in a review. Each change is on disk before it shows."""

from reviewdesk.core.comment import OWN, Comment, Finding
from reviewdesk.core.errors import DeskError
from reviewdesk.core.pin import Pinner
from reviewdesk.core.review import Edit, Writing
from reviewdesk.core.secrets import mask
from reviewdesk.services.ports.store import ReviewStore


class Writer:
    """Each change is made to what is on disk then, so that two desks keep each other's comments."""

    def __init__(self, store: ReviewStore, pinner: Pinner) -> None:
        self._store = store
        self._pinner = pinner
        self._edits = store.writing().edits
        self.unsaved_drafts: dict[str, str] = {}  # Those that the disk refused.

    def own(self) -> list[Comment]:
        """A person's comment outlives its code: it moves to the file, and waits if that has left the diff."""
        return [
            self._pinner.follow(comment) or comment._replace(line=None, end_line=None, outdated=True)
            for comment in self._store.writing().own
            if self._pinner.concerns(comment.path)
        ]

    def edited(self, comment: Comment) -> Comment:
        edit = self._edits.get(comment.id)
        return comment._replace(**edit._asdict()) if edit else comment

    def is_edited(self, comment: Comment) -> bool:
        return comment.id in self._edits

    def add(self, finding: Finding) -> Comment:
        comment = self._pinner.pin(finding, OWN)

        def added(writing: Writing) -> Writing:
            edits = {key: edit for key, edit in writing.edits.items() if key != comment.id}
            return writing._replace(own=(*_without(writing.own, comment), comment), edits=edits)

        self._edits = self._store.change_writing(added).edits
        return comment

    def edit(self, comment: Comment, edit: Edit) -> None:
        edit = edit._replace(message=mask(edit.message), suggestion=edit.suggestion and mask(edit.suggestion))

        def changed(writing: Writing) -> Writing:
            edited = (*_without(writing.edited, comment), comment._replace(**edit._asdict()))
            return writing._replace(
                edits={**writing.edits, comment.id: edit},
                edited=writing.edited if comment.source == OWN else edited,
            )

        self._edits = self._store.change_writing(changed).edits

    def delete(self, comment: Comment) -> None:
        self._store.change_writing(lambda writing: writing._replace(own=_without(writing.own, comment)))

    def draft(self, purpose: str) -> str | None:
        return self.unsaved_drafts.get(purpose) or self._store.writing().drafts.get(mask(purpose))

    def keep_draft(self, purpose: str, text: str | None) -> None:
        """Keep half-written text for the next time that it is wanted. None discards it."""
        name, masked = mask(purpose), mask(text) if text else None

        def kept(writing: Writing) -> Writing:
            others = {key: draft for key, draft in writing.drafts.items() if key != name}
            return writing._replace(drafts={**others, name: masked} if masked else others)

        self.unsaved_drafts.pop(purpose, None)
        try:
            if self._store.writing().drafts.get(name) != masked:
                self._store.change_writing(kept)
        except DeskError:
            if masked:
                self.unsaved_drafts[purpose] = masked
            raise


def _without(comments: tuple[Comment, ...], comment: Comment) -> tuple[Comment, ...]:
    return tuple(other for other in comments if other.id != comment.id)
