"""Accepting, rejecting and undoing, and the comments that the gate holds."""

from __future__ import annotations

from typing import TYPE_CHECKING

from reviewdesk.comments.comment import Comment
from reviewdesk.errors import BadInput
from reviewdesk.text import counted, one_line
from reviewdesk.tui.actions.moving import why_none_open
from reviewdesk.view.navigation import awaits_decision, is_open, next_card

if TYPE_CHECKING:
    from reviewdesk.comments.records import Verdict, Why
    from reviewdesk.review.session import DecisionResult
    from reviewdesk.tui.app import Desk

_DECISIONS = {"accepted": "accept", "rejected": "rejection"}
_QUOTED = 50  # Characters of a comment, by which it is recognised.


def accept(desk: Desk) -> None:
    desk.decide("accept")


def reject(desk: Desk) -> None:
    desk.decide("reject")


def decide(desk: Desk, comment: Comment, verdict: Verdict, why: Why | None, reason: str | None) -> None:
    if comment.traits.is_own:
        raise BadInput(f"This is your own comment. {desk.key_for('edit')} edits or deletes it.")
    lesson: DecisionResult | None = None

    def record() -> None:
        nonlocal lesson
        if comment.state == f"{verdict}ed":
            desk.reread(comment)
        if (now := desk.review.comments.get(comment.id)) is None:
            raise BadInput("That comment is gone: its source no longer raises it.")
        if now.state == f"{verdict}ed" and not (why or reason):
            raise BadInput(f"It is {now.state} already. {desk.key_for('undo')} undoes that.")
        lesson = desk.review.decide(comment.id, verdict, why, reason)
        desk.redraw(lesson.paths | {comment.path})
        _tell(desk, verdict, lesson)
        desk.settle()

    desk.writes.run(record)
    # Also if the decision has to wait, since the next key is meant for the next comment.
    reader = desk.page.reader
    wanted = is_open if comment.state == "held" else awaits_decision
    if onward := next_card(
        reader.document, reader.cursor, True, lambda card: wanted(card) and card.comment is not None
    ):
        reader.go(onward)
    elif lesson:
        _tell(desk, verdict, lesson, why_none_open(desk))


def undo(desk: Desk) -> None:
    """Take back the decision under the cursor, or else the latest one, and say which."""
    here = desk.comment
    desk.writes.run(lambda: _undo(desk, here if here and not here.traits.is_own else None))


def _undo(desk: Desk, here: Comment | None) -> None:
    review, key = desk.review, None
    if here:
        desk.reread(here)
        if (now := review.comments.get(here.id)) and now.state in _DECISIONS:
            key = here.id
        elif here.state in _DECISIONS:
            raise BadInput("That decision was undone elsewhere already, so nothing more is undone.")
    before = dict(review.comments)
    comment = review.undo(key)
    desk.redraw()
    decision = _DECISIONS.get(before.get(comment.id, comment).state, "decision")
    said = f'Undone: the {decision} of {comment.where}, "{_start_of(comment.message)}".'
    if comment.id in review.comments:
        desk.go_to(comment)
        said += f" It is {comment.state} again."
    else:
        said += f" {desk.key_for('reload')} brings the comment back."
    if review.fixer.reverted == comment.id:
        said += f" Its fix is taken out of {comment.path}."
    desk.say(said)
    desk.settle()


def toggle_held(desk: Desk) -> None:
    page = desk.page
    shown, held = page.document.filter, page.document.counts["held"]
    if not held and "held" not in shown.states:
        raise BadInput("No comment is held.")
    page.refilter(shown._replace(states=shown.states ^ {"held"}))
    if "held" in shown.states:
        desk.say("Held comments are hidden again.", "muted")
        return
    spot = next_card(
        page.document, page.reader.cursor, True, lambda c: bool(c.comment and c.comment.state == "held")
    )
    page.reader.go(spot or page.reader.cursor)
    onward, overrule = desk.key_for("next"), desk.key_for("accept")
    desk.say(f"Showing {counted(held, 'held comment')}. {onward} goes on; {overrule} overrules one.")


def announce(desk: Desk, lesson: DecisionResult) -> None:
    desk.say(_announcement(desk, lesson), "held strong")


def _tell(desk: Desk, verdict: Verdict, lesson: DecisionResult, hint: str = "") -> None:
    if lesson.rules or lesson.lifted:
        announce(desk, lesson)
    else:
        held = f" That also holds {counted(lesson.held, 'comment')} like it." if lesson.held else ""
        hint = hint or f"{desk.key_for('undo')} undoes it."
        desk.say(f"{verdict.capitalize()}ed.{held} {hint}", "accepted" if verdict == "accept" else "")


def _start_of(message: str) -> str:
    return one_line(message[:_QUOTED]).rstrip(".") + ("…" if len(message) > _QUOTED else "")


def _announcement(desk: Desk, lesson: DecisionResult) -> str:
    """The effect comes first, because a rule's text may be too long to show whole."""
    if lesson.rules:
        held = f"it has just held {counted(lesson.held, 'comment')} ({desk.key_for('held')} shows). "
        return f"New rule: {held if lesson.held else ''}{' '.join(rule.text for rule in lesson.rules)}"
    freed = f"that opens {counted(lesson.freed, 'held comment')}. " if lesson.freed else ""
    return f"Rule lifted: {freed}It said: {' '.join(rule.text for rule in lesson.lifted)}"
