"""Posting a review exactly once. GitHub is asked what it already has."""

import contextlib
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from reviewdesk.comments.comment import Comment
from reviewdesk.diff.pull_request import PullRef
from reviewdesk.errors import DeskError, Unavailable
from reviewdesk.forge.interface import Forge
from reviewdesk.forge.marks import is_among
from reviewdesk.forge.posting import Draft, Plan, comments_in, in_the_body, plan, posted_keys
from reviewdesk.forge.submission import AnchorRefused, NoAnswer, PullStatus, RateLimited, Submission
from reviewdesk.text import counted

# GitHub may still be at work on a request that it has answered with 502.
LOOK_AFTER = (0.0, 0.5, 2.0)
BETWEEN_REVIEWS = 1.0  # The pause that GitHub asks for between writes.
SUMMARY = "summary"  # The purpose of its draft.


class Receipt(NamedTuple):
    text: str
    url: str | None = None


class _Sent(NamedTuple):
    submission: Submission
    url: str


def post(forge: Forge, draft: Draft, previewed: Plan) -> Receipt:
    """Send what was previewed, provided that GitHub and the log still say that it should be sent."""
    with forge.turn_to_write():
        status = forge.status(draft.pull.ref)
        posted = posted_keys(status)
        _note_posted(draft, (it for it in draft.comments if it.traits.is_own and is_among(it, posted)))
        current = plan(draft._replace(comments=draft.rejudged(draft.comments)), status)
        # What GitHub has got since the preview is done. What was rejected since is not.
        if current.submission is None and plan(draft, status).submission is None:
            return Receipt("Nothing new to post.")
        if current.obstacle:
            raise Unavailable(f"{current.obstacle} Nothing was posted, and your comments are kept.")
        if (current.submissions, current.warnings) != (previewed.submissions, previewed.warnings):
            raise Unavailable(
                "The pull request or a decision has changed since the preview, so nothing was posted. "
                "Look again."
            )
        return _receipt(draft, current, _send_all(forge, draft, current, status))


def _send_all(forge: Forge, draft: Draft, planned: Plan, before: PullStatus) -> list[_Sent]:
    sent: list[_Sent] = []
    for submission in planned.submissions:
        time.sleep(BETWEEN_REVIEWS if sent else 0)
        try:
            try:
                sent.append(_send(forge, draft, submission, before))
            except AnchorRefused:
                sent.append(_send(forge, draft, in_the_body(submission, draft), before))
        except NoAnswer as silence:
            raise Unavailable(f"{silence} Posting again is safe: it sends only what is missing.") from None
        except DeskError as refusal:
            done = f"{len(sent)} of {len(planned.submissions)} reviews went out: post again for the rest."
            outcome = done if sent else "Nothing was posted, and your comments are kept."
            raise Unavailable(f"{refusal} {outcome}") from None
        _note_posted(draft, comments_in(sent[-1].submission, draft))
    return sent


def _send(forge: Forge, draft: Draft, submission: Submission, before: PullStatus) -> _Sent:
    if any(comment.state != "accepted" for comment in draft.rejudged(comments_in(submission, draft))):
        raise Unavailable("A decision has changed since the preview.")
    ref = draft.pull.ref
    try:
        return _Sent(submission, forge.submit(ref, submission))
    except RateLimited:
        raise
    except DeskError as failure:
        # Even a 422 may leave the review behind.
        pauses = LOOK_AFTER if isinstance(failure, NoAnswer | AnchorRefused) else LOOK_AFTER[:1]
        try:
            url = _arrived(forge, ref, submission, before, pauses)
        except DeskError:
            raise NoAnswer(f"{failure} GitHub does not say whether it has the review.") from None
        if url:
            return _Sent(submission, url)
        if isinstance(failure, NoAnswer):
            raise NoAnswer(f"{failure} The review has not shown up there.") from None
        raise


def _arrived(
    forge: Forge, ref: PullRef, submission: Submission, before: PullStatus, pauses: Iterable[float]
) -> str | None:
    """The review's address, if GitHub has it after all."""
    mark = submission.body.rpartition("\n")[2]
    for pause in pauses:
        time.sleep(pause)
        for review in forge.status(ref).reviews[len(before.reviews) :]:
            if mark in review.body:
                return review.url
    return None


def _note_posted(draft: Draft, comments: Iterable[Comment]) -> None:
    if own := [comment.id for comment in comments if comment.traits.is_own and not comment.history.posted_in]:
        with contextlib.suppress(DeskError):  # They are on GitHub, whatever the disk says.
            draft.note_posted(own)


def _receipt(draft: Draft, planned: Plan, sent: Sequence[_Sent]) -> Receipt:
    count = sum(len(comments_in(each.submission, draft)) for each in sent)
    waiting = planned.waiting + sum(len(comments_in(each, draft)) for each in planned.submissions) - count
    reviews = "a review" if len(sent) == 1 else counted(len(sent), "review")
    text = f"Posted {reviews} with {counted(count, 'comment')} to {draft.pull.ref}."
    if tuple(each.submission for each in sent) != planned.submissions:
        which = "all" if len(sent) == 1 else "those of its review"
        text = f"GitHub could not place a comment, so {which} went into the body. {text}"
    rest = f" {counted(waiting, 'comment')} did not fit: post again." if waiting else ""
    return Receipt(text + rest, sent[0].url)
