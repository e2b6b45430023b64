"""What posting would send, given what GitHub already has."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from reviewdesk.comments.comment import Anchor, Comment, Report
from reviewdesk.diff.hunks import Diff
from reviewdesk.diff.pull_request import PostedMark, Pull, Thread
from reviewdesk.errors import BadInput
from reviewdesk.forge.bodies import (
    BODY_LIMIT,
    body_section,
    inline_body,
    is_cut,
    own_words,
    postable_suggestion,
)
from reviewdesk.forge.bots import finding_in
from reviewdesk.forge.interface import (
    OWN_PULL,
    PENDING_REVIEW,
    DiffPosition,
    InlineComment,
    PullStatus,
    ReviewEvent,
    Submission,
)
from reviewdesk.forge.marks import is_among, key, keys_in, keys_of, posted_id, review_mark
from reviewdesk.rules.matching import rewords
from reviewdesk.secrets import Masked, join_masked, mask
from reviewdesk.text import counted

SUMMARY_LIMIT = 8_000
INLINE_LIMIT = 30  # More in one review meet GitHub's abuse limit.
_ROOM = BODY_LIMIT - 1_000  # The rest is for the opening line, and the mark with the keys of those on lines.
_RULE = "\n\n---\n\n"


class ReviewDraft(NamedTuple):
    """What the user wants to say."""

    pull: Pull
    diff: Diff
    comments: Sequence[Comment]  # In any state.
    event: ReviewEvent = "comment"
    summary: str = ""
    # The way back to the review, for the moment of sending. Both may be called from any thread.
    rejudged: Callable[[Sequence[Comment]], Sequence[Comment]] = lambda comments: comments
    note_posted: Callable[[Sequence[str]], None] = lambda own_ids: None


class PostPlan(NamedTuple):
    submission: Submission | None  # None if there is nothing new to send.
    warnings: tuple[str, ...] = ()  # To be read before anything is sent.
    notes: tuple[str, ...] = ()  # What is left out, and why.
    obstacle: str | None = None  # Why GitHub would refuse it.
    loose: int = 0  # Comments that stand in the body.
    waiting: int = 0  # Comments for which this review's body has no room.
    sequels: tuple[Submission, ...] = ()  # Further reviews, with the comments on lines past the limit.

    @property
    def submissions(self) -> tuple[Submission, ...]:
        return (self.submission, *self.sequels) if self.submission else ()


def plan_post(draft: ReviewDraft, status: PullStatus) -> PostPlan:
    posted = posted_keys(status)
    accepted = _accepted(draft)
    ours = [comment for comment in accepted if not comment.traits.from_forge]
    here = [comment for comment in ours if comment.history.posted_in in (None, draft.pull.ref.review)]
    fresh = list(_not_posted(here, posted))
    reworded = _reworded(fresh, draft, posted)
    fresh = [comment for comment in fresh if comment.id not in reworded]
    words = own_words(draft.summary)
    if len(words) > SUMMARY_LIMIT:
        raise BadInput(f"The summary is longer than {counted(SUMMARY_LIMIT, 'character')}. Shorten it.")
    summary = None if _summary_key(draft) in posted else words
    inline = [(comment, anchor) for comment in fresh if (anchor := position_in_diff(comment, draft.diff))]
    first, *later = [inline[n : n + INLINE_LIMIT] for n in range(0, len(inline) or 1, INLINE_LIMIT)]
    unanchored = [comment for comment in fresh if not position_in_diff(comment, draft.diff)]
    loose = _as_many_as_fit(unanchored, _ROOM - len(summary or ""))
    waiting = len(unanchored) - len(loose)

    counts = {
        "Already posted: {}.": len(here) - len(fresh) - len(reworded),
        "Already posted in other words: {}.": len(reworded),
        "Already posted on another pull request: {}.": len(ours) - len(here),
        "Already on the pull request, from other bots: {}.": len(accepted) - len(ours),
        "Not decided, so not posted: {}.": sum(comment.state == "open" for comment in draft.comments),
        "No room in this review, so post again afterwards: {}.": waiting,
        f"GitHub takes {INLINE_LIMIT} on lines at a time, so further reviews follow with {{}}.": (
            len(inline) - len(first)
        ),
    }
    notes = (*(text.format(counted(n, "comment")) for text, n in counts.items() if n), *_alterations(fresh))
    if not (summary or first or loose or _changes_stance(draft, status)):
        return PostPlan(None, notes=notes)
    submission = _submission(draft, draft.event, summary, first, loose)
    sequels = tuple(_submission(draft, "comment", None, batch, ()) for batch in later)
    warnings, obstacle = tuple(_warnings(draft, status)), _obstacle(draft, status)
    return PostPlan(submission, warnings, notes, obstacle, len(loose), waiting, sequels)


def posted_keys(status: PullStatus) -> set[str]:
    return {known for review in status.reviews for known in keys_in(review.body)}


def comments_in(submission: Submission, draft: ReviewDraft) -> list[Comment]:
    keys = keys_in(submission.body)
    return [comment for comment in _accepted(draft) if posted_id(comment) in keys]


def in_the_body(refused: Submission, draft: ReviewDraft) -> Submission:
    """The same review with no comment on a line, as far as its body has room."""
    summary = own_words(draft.summary) if _summary_key(draft) in keys_in(refused.body) else None
    loose = _as_many_as_fit(comments_in(refused, draft), _ROOM - len(summary or ""))
    return _submission(draft, refused.event, summary, (), loose)


def position_in_diff(comment: Comment, diff: Diff) -> DiffPosition | None:
    """GitHub takes only lines of one hunk, and refuses the whole review for one that it cannot place."""
    first, last = comment.line, comment.last_line
    if first is None or last is None or comment.anchor.unplaced or comment.changed:
        return None
    new = comment.side == "new"
    for hunk in (hunk for file in diff.at(comment.path) for hunk in file.hunks):
        start, count = (hunk.new_start, hunk.new_count) if new else (hunk.old_start, hunk.old_count)
        if start <= first <= last < start + count:
            return DiffPosition(comment.path, comment.side, last, first if first < last else None)
    return None


def _accepted(draft: ReviewDraft) -> list[Comment]:
    accepted = sorted(
        (comment for comment in draft.comments if comment.state == "accepted"), key=_reading_order
    )
    # The line numbers of a notebook's cells are not those of the file on GitHub.
    converted = {file.path for file in draft.diff.files if file.converted}
    return [
        each._replace(anchor=each.anchor._replace(line=None, end_line=None))
        if each.path in converted
        else each
        for each in accepted
    ]


def _summary_key(draft: ReviewDraft) -> str:
    return key("summary", draft.pull.head, own_words(draft.summary))


def _submission(
    draft: ReviewDraft,
    event: ReviewEvent,
    summary: Masked | None,
    inline: Sequence[tuple[Comment, DiffPosition]],
    loose: Sequence[Comment],
) -> Submission:
    keys = [_summary_key(draft)] if summary else []
    keys += (known for comment in (*(comment for comment, _ in inline), *loose) for known in keys_of(comment))
    # GitHub wants a body, and one that is only a hidden mark shows as an empty box.
    text = join_masked(_RULE, (summary, *map(body_section, loose))) or mask(_opening(event, len(inline)))
    comments = tuple(InlineComment(anchor, inline_body(comment)) for comment, anchor in inline)
    return Submission(draft.pull.head, event, join_masked("\n\n", (text, mask(review_mark(keys)))), comments)


def _as_many_as_fit(comments: Iterable[Comment], room: int) -> list[Comment]:
    fitting = []
    for comment in comments:
        cost = len(" ".join(keys_of(comment))) + 1 + len(body_section(comment)) + len(_RULE)
        if cost <= room:
            room -= cost
            fitting.append(comment)
    return fitting


def _not_posted(comments: Iterable[Comment], posted: set[str]) -> Iterator[Comment]:
    taken: set[str] = set()
    for comment in comments:
        if not is_among(comment, posted) and taken.isdisjoint(keys_of(comment)):
            taken.update(keys_of(comment))
            yield comment


def _reworded(comments: Iterable[Comment], draft: ReviewDraft, posted: set[str]) -> set[str]:
    """Those whose problem the user has posted on the same lines, as another run of a model put it."""
    # Two comments that stand side by side on this desk were accepted as two.
    unclaimed = posted - {name for it in draft.comments for name in (*it.ids, posted_id(it))}
    said: dict[tuple[str, str], list[tuple[Thread, PostedMark]]] = {}
    for thread in draft.pull.threads:
        if thread.mark and thread.mark.id in unclaimed:
            unclaimed.remove(thread.mark.id)  # A later thread with this mark has copied it.
            said.setdefault((thread.path, thread.side), []).append((thread, thread.mark))

    def repeats(comment: Comment, thread: Thread, mark: PostedMark) -> bool:
        first, last = thread.start_line or thread.line, thread.line
        if not (first and last and first <= (comment.last_line or 0) and (comment.line or 0) <= last):
            return False
        finding = finding_in(thread)
        earlier = Comment(
            mark.id, Report(mark.source, finding.message), Anchor(comment.path, code=comment.code)
        )
        labels = earlier._replace(
            report=earlier.report._replace(
                category=finding.category, severity=finding.severity, rule_code=mark.rule_code
            )
        )
        return rewords(labels, comment)

    return {
        comment.id
        for comment in comments
        if not comment.traits.is_own
        and any(repeats(comment, *marked) for marked in said.get((comment.path, comment.side), ()))
    }


def _changes_stance(draft: ReviewDraft, status: PullStatus) -> bool:
    """A plain comment leaves an earlier approval or request for changes standing."""
    stances = [(review.event, review.commit) for review in status.reviews if review.event != "comment"]
    return draft.event != "comment" and stances[-1:] != [(draft.event, draft.pull.head)]


def _opening(event: ReviewEvent, inline: int) -> str:
    words = {"comment": "Reviewed", "approve": "Approved", "request-changes": "Changes requested"}[event]
    return f"{words}, with {counted(inline, 'comment')}." if inline else f"{words}."


def _alterations(comments: Iterable[Comment]) -> Iterator[str]:
    for comment in comments:
        if comment.suggestion is not None and postable_suggestion(comment) is None:
            why = "its code has changed" if comment.changed else "it holds a secret, or is too long"
            yield f"The suggestion at {comment.where} is left out: {why}."
        if is_cut(comment):
            yield f"The comment at {comment.where} is cut to fit."


def _warnings(draft: ReviewDraft, status: PullStatus) -> Iterator[str]:
    if status.head != draft.pull.head:
        yield (
            f"The head has moved from {draft.pull.head[:7]} to {status.head[:7]} since you reviewed it. "
            f"This goes against {draft.pull.head[:7]}; open the pull request again to see the new commits."
        )
    if status.state != "open":
        yield f"The pull request is already {status.state}."


def _obstacle(draft: ReviewDraft, status: PullStatus) -> str | None:
    if status.own and draft.event != "comment":
        return OWN_PULL
    return PENDING_REVIEW if status.pending else None


def _reading_order(comment: Comment) -> tuple[str, int, str]:
    return comment.path, comment.line or 0, comment.id
