from collections.abc import Sequence

from reviewdesk.comments.comment import Comment
from reviewdesk.errors import BadInput
from reviewdesk.forge.interface import ReviewEvent
from reviewdesk.forge.planning import ReviewDraft
from reviewdesk.review.judging import gate_for
from reviewdesk.review.rereading import reread
from reviewdesk.review.session import Review


def draft_of(review: Review, event: ReviewEvent = "comment", summary: str = "") -> ReviewDraft:
    if not (pull := review.target.pull):
        raise BadInput("Only a pull request can be posted to. Open one by its link, or from the inbox.")

    def rejudged(comments: Sequence[Comment]) -> list[Comment]:
        paths = {comment.path for comment in comments}
        gate = gate_for(review.log, review.target, review.person, paths, learning=review.options.rules)
        return [gate.judge(comment) for comment in comments]

    review.restore()
    reread(review)
    comments = list(review.comments.values())
    return ReviewDraft(
        pull, review.target.diff, comments, event, summary, rejudged, review.writer.note_posted
    )
