"""Posting a review exactly once. Nothing is remembered here: GitHub is asked what it already has."""

import time
from typing import NamedTuple

from reviewdesk.core.errors import BadInput, DeskError, Unavailable
from reviewdesk.core.github.posting import Draft, Plan, plan
from reviewdesk.core.github.submission import AnchorRefused, NoAnswer, PullStatus, Stance, Submission
from reviewdesk.core.pull import PullRef
from reviewdesk.core.text import counted
from reviewdesk.services.ports.forge import Forge
from reviewdesk.services.review import Review

# GitHub may still be at work on a request that it has answered with 502.
LOOK_AFTER = (0.0, 0.5, 2.0)
SUMMARY = "summary"  # The purpose of its draft.


class Receipt(NamedTuple):
    text: str
    url: str | None = None


def draft_of(review: Review, stance: Stance = "comment", summary: str = "") -> Draft:
    if not (pull := review.target.pull):
        raise BadInput("Only a pull request can be posted to. Open one by its link, or from the inbox.")
    review.restore()
    return Draft(pull, review.target.diff, list(review.comments.values()), stance, summary)


def post(forge: Forge, draft: Draft, previewed: Plan) -> Receipt:
    """Send what was previewed, provided that it is still what should be sent."""
    with forge.turn_to_write():
        return _post(forge, draft, previewed)


def _post(forge: Forge, draft: Draft, previewed: Plan) -> Receipt:
    status = forge.status(draft.pull.ref)
    current = plan(draft, status)
    if current.submission is None:
        return Receipt("Nothing new to post.")
    if current.obstacle:
        raise Unavailable(f"{current.obstacle} Nothing was posted, and your comments are kept.")
    if (current.submission, current.warnings) != (previewed.submission, previewed.warnings):
        raise Unavailable(
            "The pull request has changed since the preview, so nothing was posted. Look again."
        )
    try:
        return _send(forge, draft.pull.ref, current, status)
    except AnchorRefused:
        receipt = _send(forge, draft.pull.ref, plan(draft, status, anchored=False), status)
        return receipt._replace(
            text=f"GitHub could not place a comment, so all went into the body. {receipt.text}"
        )


def _send(forge: Forge, ref: PullRef, planned: Plan, before: PullStatus) -> Receipt:
    assert planned.submission
    try:
        url = forge.submit(ref, planned.submission)
    except NoAnswer as silence:
        url = _arrived(forge, ref, planned.submission, before)
        if not url:
            raise Unavailable(
                f"{silence} The review has not shown up there. "
                "Posting again is safe: it sends only what is missing."
            ) from None
    except AnchorRefused:
        raise
    except DeskError as refusal:
        raise Unavailable(f"{refusal} Nothing was posted, and your comments are kept.") from None
    count = len(planned.submission.comments) + planned.loose
    rest = f" {counted(planned.waiting, 'comment')} did not fit: post again." if planned.waiting else ""
    return Receipt(f"Posted a review with {counted(count, 'comment')} to {ref}.{rest}", url)


def _arrived(forge: Forge, ref: PullRef, submission: Submission, before: PullStatus) -> str:
    """The review's address, if GitHub has it after all."""
    mark = submission.body.rpartition("\n")[2]
    for pause in LOOK_AFTER:
        time.sleep(pause)
        try:
            since = forge.status(ref).reviews[len(before.reviews) :]
        except DeskError:  # It is still down, and each further look would take as long to fail.
            break
        for review in since:
            if mark in review.body:
                return review.url
    return ""
