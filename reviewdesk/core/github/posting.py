"""What posting would send, given what GitHub already has."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from reviewdesk.core.comment import OWN, THREAD, Comment
from reviewdesk.core.diff import Diff
from reviewdesk.core.errors import BadInput
from reviewdesk.core.github.bodies import (
    BODY_LIMIT,
    inline_body,
    is_cut,
    loose_body,
    own_words,
    postable_suggestion,
)
from reviewdesk.core.github.bots import finding_in
from reviewdesk.core.github.marks import key, keys_in, keys_of, review_mark
from reviewdesk.core.github.submission import (
    OWN_PULL,
    PENDING_REVIEW,
    Anchor,
    Inline,
    PullStatus,
    Stance,
    Submission,
)
from reviewdesk.core.lessons.likeness import is_exact
from reviewdesk.core.pull import Mark, Pull, Thread
from reviewdesk.core.text import counted

SUMMARY_LIMIT = 8_000
_ROOM = BODY_LIMIT - 200  # The rest is for the opening line and the frame of the mark.
_RULE = "\n\n---\n\n"


class Draft(NamedTuple):
    """What the user wants to say."""

    pull: Pull
    diff: Diff
    comments: Sequence[Comment]  # In any state.
    stance: Stance = "comment"
    summary: str = ""


class Plan(NamedTuple):
    submission: Submission | None  # None if there is nothing new to send.
    warnings: tuple[str, ...] = ()  # To be read before anything is sent.
    notes: tuple[str, ...] = ()  # What is left out, and why.
    obstacle: str | None = None  # Why GitHub would refuse it.
    loose: int = 0  # Comments that stand in the body.
    waiting: int = 0  # Comments for which this review has no room.


def plan(draft: Draft, status: PullStatus, *, anchored: bool = True) -> Plan:
    posted = {known for review in status.reviews for known in keys_in(review.body)}
    accepted = sorted((it for it in draft.comments if it.state == "accepted"), key=_reading_order)
    ours = [comment for comment in accepted if comment.source != THREAD]
    fresh = list(_not_posted(ours, posted))
    reworded = _reworded(fresh, draft, posted)
    fresh = [comment for comment in fresh if comment.id not in reworded]
    summary = own_words(draft.summary)
    if len(summary) > SUMMARY_LIMIT:
        raise BadInput(f"The summary is longer than {counted(SUMMARY_LIMIT, 'character')}. Shorten it.")
    summary_key = key("summary", draft.pull.head, summary)
    sent, inline, loose = _as_many_as_fit(fresh, draft.diff if anchored else Diff(), _ROOM - len(summary))
    keys = [known for comment in sent for known in keys_of(comment)]
    parts = loose
    if summary and summary_key not in posted:
        parts, keys = [summary, *loose], [summary_key, *keys]

    counts = {
        "Already posted: {}.": len(ours) - len(fresh) - len(reworded),
        "Already posted in other words: {}.": len(reworded),
        "Already on the pull request, from other bots: {}.": len(accepted) - len(ours),
        "Not decided, so not posted: {}.": sum(comment.state == "open" for comment in draft.comments),
        "No room in this review, so post again afterwards: {}.": len(fresh) - len(sent),
    }
    notes = (*(text.format(counted(n, "comment")) for text, n in counts.items() if n), *_alterations(sent))
    if not keys and not _changes_stance(draft, status):
        return Plan(None, notes=notes)
    # GitHub wants a body, and one that is only a hidden mark shows as an empty box.
    body = f"{_RULE.join(parts) or _opening(draft.stance, len(inline))}\n\n{review_mark(keys)}"
    submission = Submission(draft.pull.head, draft.stance, body, tuple(inline))
    warnings, obstacle = tuple(_warnings(draft, status)), _obstacle(draft, status)
    return Plan(submission, warnings, notes, obstacle, len(loose), len(fresh) - len(sent))


def anchor_of(comment: Comment, diff: Diff) -> Anchor | None:
    """GitHub takes only lines of one hunk, and refuses the whole review for one that it cannot place."""
    first, last = comment.line, comment.last_line
    if first is None or last is None or comment.unplaced or comment.outdated:
        return None
    new = comment.side == "new"
    for hunk in (hunk for file in diff.at(comment.path) for hunk in file.hunks):
        start, count = (hunk.new_start, hunk.new_count) if new else (hunk.old_start, hunk.old_count)
        if start <= first <= last < start + count:
            return Anchor(comment.path, comment.side, last, first if first < last else None)
    return None


def _as_many_as_fit(
    comments: Iterable[Comment], diff: Diff, room: int
) -> tuple[list[Comment], list[Inline], list[str]]:
    """Those for which the review's body has room: all, those at their lines, and the text of the others."""
    sent, inline, loose = [], [], []
    for comment in comments:
        anchor = anchor_of(comment, diff)
        text = "" if anchor else loose_body(comment)
        cost = len(" ".join(keys_of(comment))) + 1 + (len(text) + len(_RULE) if text else 0)
        if cost > room:
            continue
        room -= cost
        sent.append(comment)
        if anchor:
            inline.append(Inline(anchor, inline_body(comment)))
        else:
            loose.append(text)
    return sent, inline, loose


def _not_posted(comments: Iterable[Comment], posted: set[str]) -> Iterator[Comment]:
    known = set(posted)
    for comment in comments:
        if known.isdisjoint(keys_of(comment)):
            known.update(keys_of(comment))
            yield comment


def _reworded(comments: Iterable[Comment], draft: Draft, posted: set[str]) -> set[str]:
    """Those whose problem the user has posted on the same lines, as another run of a model put it."""
    # Two comments that stand side by side on this desk were accepted as two.
    unclaimed = posted - {comment.id for comment in draft.comments}
    said: dict[tuple[str, str], list[tuple[Thread, Mark]]] = {}
    for thread in draft.pull.threads:
        if thread.mark and thread.mark.id in unclaimed:
            unclaimed.remove(thread.mark.id)  # A later thread with this mark has copied it.
            said.setdefault((thread.path, thread.side), []).append((thread, thread.mark))

    def repeats(comment: Comment, thread: Thread, mark: Mark) -> bool:
        first, last = thread.start_line or thread.line, thread.line
        if not (first and last and first <= (comment.last_line or 0) and (comment.line or 0) <= last):
            return False
        finding = finding_in(thread)
        earlier = Comment(mark.id, mark.source, comment.path, finding.message, code=comment.code)
        return is_exact(comment, earlier._replace(category=finding.category, rule_code=mark.rule_code))

    return {
        comment.id
        for comment in comments
        if comment.source != OWN
        and any(repeats(comment, *marked) for marked in said.get((comment.path, comment.side), ()))
    }


def _changes_stance(draft: Draft, status: PullStatus) -> bool:
    """A plain comment leaves an earlier approval or request for changes standing."""
    stances = [(review.stance, review.commit) for review in status.reviews if review.stance != "comment"]
    return draft.stance != "comment" and stances[-1:] != [(draft.stance, draft.pull.head)]


def _opening(stance: Stance, inline: int) -> str:
    words = {"comment": "Reviewed", "approve": "Approved", "request-changes": "Changes requested"}[stance]
    return f"{words}, with {counted(inline, 'comment')}." if inline else f"{words}."


def _alterations(comments: Iterable[Comment]) -> Iterator[str]:
    for comment in comments:
        if comment.suggestion is not None and postable_suggestion(comment) is None:
            yield f"The suggestion at {comment.where} is left out: it holds a secret, or is too long."
        if is_cut(comment):
            yield f"The comment at {comment.where} is cut to fit."


def _warnings(draft: Draft, status: PullStatus) -> Iterator[str]:
    if status.head != draft.pull.head:
        yield (
            f"The head has moved from {draft.pull.head[:7]} to {status.head[:7]} since you reviewed it. "
            f"This goes against {draft.pull.head[:7]}; open the pull request again to see the new commits."
        )
    if status.state != "open":
        yield f"The pull request is already {status.state}."


def _obstacle(draft: Draft, status: PullStatus) -> str | None:
    if status.own and draft.stance != "comment":
        return OWN_PULL
    return PENDING_REVIEW if status.pending else None


def _reading_order(comment: Comment) -> tuple[str, int, str]:
    return comment.path, comment.line or 0, comment.id
