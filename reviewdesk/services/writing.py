"""What a person writes in a review. Each change is on disk before it shows."""

from reviewdesk.core.comment import OWN, Comment, Finding
from reviewdesk.core.pin import Pinner
from reviewdesk.core.review import Edit
from reviewdesk.core.secrets import mask
from reviewdesk.services.ports.store import ReviewStore


class Writer:
    """It reads before each write, so that two desks on one review keep each other's comments."""

    def __init__(self, store: ReviewStore, pinner: Pinner) -> None:
        self._store = store
        self._pinner = pinner
        self._edits = store.writing().edits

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
        writing = self._store.writing()
        others = (other for other in writing.own if other.id != comment.id)
        self._edits = {key: edit for key, edit in writing.edits.items() if key != comment.id}
        self._store.save_writing(writing._replace(own=(*others, comment), edits=self._edits))
        return comment

    def edit(self, comment: Comment, edit: Edit) -> None:
        edit = edit._replace(message=mask(edit.message), suggestion=edit.suggestion and mask(edit.suggestion))
        writing = self._store.writing()
        self._edits = {**writing.edits, comment.id: edit}
        others = (other for other in writing.edited if other.id != comment.id)
        edited = writing.edited if comment.source == OWN else (*others, self.edited(comment))
        self._store.save_writing(writing._replace(edits=self._edits, edited=edited))

    def delete(self, comment: Comment) -> None:
        writing = self._store.writing()
        own = tuple(other for other in writing.own if other.id != comment.id)
        self._store.save_writing(writing._replace(own=own))

    def draft(self, purpose: str) -> str | None:
        return self._store.writing().drafts.get(mask(purpose))

    def keep_draft(self, purpose: str, text: str | None) -> None:
        """Keep half-written text for the next time that it is wanted. None discards it."""
        writing, purpose = self._store.writing(), mask(purpose)
        drafts = {key: draft for key, draft in writing.drafts.items() if key != purpose}
        if text:
            drafts[purpose] = mask(text)
        if drafts != writing.drafts:
            self._store.save_writing(writing._replace(drafts=drafts))
