"""Making a decision, and taking it back. Both only append to the log."""

from reviewdesk.comments.comment import Comment
from reviewdesk.comments.records import Decision, Subject, Undo, Verdict, Why, may_undo, storable
from reviewdesk.errors import BadInput
from reviewdesk.store.log.log import Log
from reviewdesk.text import counted

LONGEST_TEXT = 10_000


def decide(
    log: Log,
    person: str,
    review: str,
    comment: Comment,
    verdict: Verdict,
    why: Why | None = None,
    reason: str | None = None,
    change_author: str | None = None,
) -> Decision:
    """Return once the decision is on disk."""
    decision = decision_on(person, review, comment, verdict, why, reason, change_author)
    log.append([decision])
    return decision


def decision_on(
    person: str,
    review: str,
    comment: Comment,
    verdict: Verdict,
    why: Why | None = None,
    reason: str | None = None,
    change_author: str | None = None,
) -> Decision:
    if why and verdict == "accept":
        raise BadInput(f"'{why}' is a ground for rejecting. Give an accept a reason instead.")
    return Decision(
        by=person,
        review=review,
        comment=Subject.of(comment),
        verdict=verdict,
        why=why,
        reason=fit_to_store(reason or "", "reason") or None,
        overruled=comment.state == "held",
        held_by=comment.judgement.held_by,
        change_author=change_author,
    )


def undo(log: Log, person: str, comment_id: str) -> Decision:
    """Take back the person's latest decision on a comment. With none, what was learnt from its thread."""
    standing = log.standing(comments=[comment_id])
    if not standing:
        raise BadInput(f"No decision stands on comment {comment_id}. See 'reviewdesk history'.")
    own = [decision for decision in standing if decision.by == person and not decision.link]
    chosen = own or [decision for decision in standing if decision.link] or standing
    for decision in chosen:
        take_back(log, person, decision)
    return chosen[-1]


def take_back(log: Log, person: str, decision: Decision) -> None:
    """The person's decision before it stands again, unless that only said the same."""
    if not may_undo(person, decision):
        raise BadInput(
            f"That decision is {decision.by}'s, and people undo only their own. Decide it yourself."
        )
    undos = []
    for earlier in reversed(log.about(decision.comment.id)):
        if isinstance(earlier, Decision) and earlier.by == decision.by and earlier.at <= decision.at:
            if _substance(earlier) != _substance(decision):
                break
            undos.append(Undo(by=person, record=earlier.id))
    log.append(undos)


def fit_to_store(text: str, name: str) -> str:
    """What a person typed, without secrets, or the bytes that a terminal could not decode."""
    if not text:
        return text
    if len(text) > LONGEST_TEXT:
        raise BadInput(f"The {name} is longer than {counted(LONGEST_TEXT, 'character')}. Shorten it.")
    from reviewdesk.secrets import mask

    return mask(storable(text)).strip()


def _substance(decision: Decision) -> tuple[object, ...]:
    return decision.review, decision.verdict, decision.why, decision.reason
