"""What a person worked on in a review, for when the cache has lost it. A model would not say it again."""

from reviewdesk.comments.comment import Comment
from reviewdesk.comments.following import Follower
from reviewdesk.comments.pin import Pinner, anchored_id, text_id
from reviewdesk.comments.records import Subject
from reviewdesk.diff.target import Target
from reviewdesk.store.log.log import Log
from reviewdesk.store.reviews import ReviewStore

_LATEST_ACCEPTS = 2000  # On the changed files, in any review.


def recovered(log: Log, store: ReviewStore, pinner: Pinner) -> list[Comment]:
    """The accepted and the edited comments whose code is still there. Other sources repeat themselves."""
    target, follower = pinner.target, Follower(pinner)
    paths = {"", *(file.path for file in target.diff.files)}
    accepted = log.standing(paths=paths, verdict="accept", latest=_LATEST_ACCEPTS)
    comments = [_as_comment(made.comment, target) for made in accepted if made.review == target.review]
    lost = {comment.id: comment for comment in (*comments, *store.writing().edited)}
    followed = (follower.follow(comment) for comment in lost.values() if not comment.traits.repeats_itself)
    return [
        comment._replace(anchor=comment.anchor._replace(context_changed=False))
        for comment in followed
        if comment and not comment.changed
    ]


def _as_comment(subject: Subject, target: Target) -> Comment:
    comment = subject.as_comment()
    if not comment.code:
        return comment._replace(anchor=comment.anchor._replace(line=None))
    team, removed = (
        target.first_team or target.team,
        comment._replace(anchor=comment.anchor._replace(side="old")),
    )
    # Only the id remembers the side.
    return removed if comment.id in (text_id(team, removed), anchored_id(team, removed)) else comment
