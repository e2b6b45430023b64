"""What a person writes in a review. Each change is on disk before it shows."""

from collections.abc import Collection

from reviewdesk.comments.comment import Comment, Finding
from reviewdesk.comments.following import OwnChanges
from reviewdesk.comments.pinning import Pinner
from reviewdesk.comments.traits import OWN
from reviewdesk.secrets.diff import masked
from reviewdesk.store.review_state import CommentEdit, UserWriting
from reviewdesk.store.reviews import ReviewStore


class CommentWriter:
    """Each change is made to what is on disk then, so that two desks keep each other's comments."""

    def __init__(self, store: ReviewStore, pinner: Pinner) -> None:
        self._store = store
        self._pinner = pinner
        self._edits = dict(store.writing().edits)
        self._written_in: dict[str, str] = {}  # By comment id, the other review that it was written in.

    def own(self) -> list[Comment]:
        """The person's comments on this change, in whichever review they were written."""
        changes, shown = OwnChanges(self._pinner), {}
        for home, writing in {"": self._store.writing(), **self._store.writing_elsewhere()}.items():
            self._pinner.versions.include(dict(writing.versions))
            for written in writing.own:
                if written.id not in shown and (comment := changes.shown(written, at_home=not home)):
                    shown[comment.id], self._written_in[comment.id] = comment, home
                    if edit := writing.edits.get(comment.id):
                        self._edits[comment.id] = edit
        return list(shown.values())

    def reread_edits(self) -> None:
        """Another desk may have edited a source's comment."""
        self._edits |= self._store.writing().edits

    def edited(self, comment: Comment) -> Comment:
        edit = self._edits.get(comment.id)
        return _with_edit(comment, edit) if edit else comment

    def is_edited(self, comment: Comment) -> bool:
        return comment.id in self._edits

    def add(self, finding: Finding) -> Comment:
        comment = OwnChanges(self._pinner).marked(self._pinner.pin(finding, OWN))
        version = self._pinner.versions.packed([comment.anchor.version])

        def added(writing: UserWriting) -> UserWriting:
            return writing._replace(
                own=(*_without(writing.own, comment), comment),
                edits={key: edit for key, edit in writing.edits.items() if key != comment.id},
                versions={**writing.versions, **version},
            )

        self._store.change_writing(added)
        self._edits.pop(comment.id, None)
        self._written_in.pop(comment.id, None)
        return comment

    def edit(self, comment: Comment, edit: CommentEdit) -> None:
        masker = masked(self._pinner.target)
        suggestion = edit.suggestion and masker.code(comment.path, edit.suggestion)
        edit = edit._replace(message=masker.prose(edit.message, comment.path), suggestion=suggestion)

        def changed(writing: UserWriting) -> UserWriting:
            edited = (*_without(writing.edited, comment), _with_edit(comment, edit))
            return writing._replace(
                edits={**writing.edits, comment.id: edit},
                edited=writing.edited if comment.traits.is_own else edited,
            )

        self._store.change_writing(changed, self._written_in.get(comment.id))
        self._edits[comment.id] = edit

    def delete(self, comment: Comment) -> None:
        self._store.change_writing(
            lambda writing: writing._replace(own=_without(writing.own, comment)),
            self._written_in.get(comment.id),
        )

    def note_posted(self, ids: Collection[str]) -> None:
        """Record that these own comments are posted, so that no other review posts them again."""

        def posted(writing: UserWriting) -> UserWriting:
            here = self._pinner.target.review
            own = (
                each._replace(history=each.history._replace(posted_in=here)) if each.id in ids else each
                for each in writing.own
            )
            return writing._replace(own=tuple(own))

        for home in {self._written_in.get(comment.id) for comment in self.own() if comment.id in ids}:
            self._store.change_writing(posted, home)


def _with_edit(comment: Comment, edit: CommentEdit) -> Comment:
    return comment._replace(report=comment.report._replace(edited=True, **edit._asdict()))


def _without(comments: tuple[Comment, ...], comment: Comment) -> tuple[Comment, ...]:
    return tuple(other for other in comments if other.id != comment.id)
