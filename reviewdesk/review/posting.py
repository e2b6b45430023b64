"""What a review has to post."""

from collections.abc import Sequence

from reviewdesk.comments.comment import Comment
from reviewdesk.errors import BadInput
from reviewdesk.forge.interface import ReviewEvent
from reviewdesk.forge.planning import ReviewDraft
from reviewdesk.review.session import Review


def draft_of(review: Review, event: ReviewEvent, summary: str) -> ReviewDraft:
    if not (pull := review.target.pull):
        raise BadInput("Only a pull request can be posted to. Open one by its link, or from the inbox.")

    def rejudged(comments: Sequence[Comment]) -> list[Comment]:
        gate = review.gate({comment.path for comment in comments})
        return [gate.judge(comment) for comment in comments]

    review.restore()
    review.refresh()
    comments = list(review.comments.values())
    return ReviewDraft(
        pull, review.target.diff, comments, event, summary, rejudged, review.writer.note_posted
    )
