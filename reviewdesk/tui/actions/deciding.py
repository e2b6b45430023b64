"""Accepting, rejecting and undoing, and the comments that the gate holds."""

from __future__ import annotations

from typing import TYPE_CHECKING

from reviewdesk.core.comment import OWN, Comment
from reviewdesk.core.errors import BadInput
from reviewdesk.core.text import counted
from reviewdesk.tui.actions.moving import why_none_open
from reviewdesk.view.places import awaits_decision, is_open, next_card

if TYPE_CHECKING:
    from reviewdesk.core.records import Verdict, Why
    from reviewdesk.services.review import Lesson
    from reviewdesk.tui.app import Desk


def accept(desk: Desk) -> None:
    desk.decide("accept")


def reject(desk: Desk) -> None:
    desk.decide("reject")


def decide(desk: Desk, comment: Comment, verdict: Verdict, why: Why | None, reason: str | None) -> None:
    if comment.source == OWN:
        raise BadInput(f"This is your own comment. {desk.key_for('edit')} edits or deletes it.")
    if comment.id not in desk.review.comments:
        raise BadInput("That comment is gone: its source no longer raises it.")
    if comment.state == f"{verdict}ed" and not (why or reason):
        raise BadInput(f"It is {comment.state} already. {desk.key_for('undo')} undoes that.")
    lesson = desk.review.decide(comment.id, verdict, why, reason)
    desk.redraw(lesson.paths | {comment.path})
    reader = desk.page.reader
    wanted = is_open if comment.state == "held" else awaits_decision
    if onward := next_card(
        reader.document, reader.cursor, True, lambda card: wanted(card) and card.comment is not None
    ):
        reader.go(onward)
    if lesson.rules or lesson.lifted:
        desk.say(_announcement(desk, lesson), "held strong")
    else:
        held = f" That also holds {counted(lesson.held, 'comment')} like it." if lesson.held else ""
        rest = f"{desk.key_for('undo')} undoes it." if onward else why_none_open(desk)
        desk.say(f"{verdict.capitalize()}ed.{held} {rest}", "accepted" if verdict == "accept" else "")
    desk.settle()


def undo(desk: Desk) -> None:
    """Take back the decision under the cursor, or else the latest one."""
    here, review = desk.comment, desk.review
    is_decided = here and here.source != OWN and here.state in ("accepted", "rejected")
    comment = review.undo(here.id if here and is_decided else None)
    desk.redraw()
    if comment.id in review.comments:
        desk.go_to(comment)
        said = f"Undone: the comment is {comment.state} again."
    else:
        said = f"Undone. {desk.key_for('reload')} brings the comment back."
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


def _announcement(desk: Desk, lesson: Lesson) -> str:
    """The effect comes first, because a rule's text may be too long to show whole."""
    if lesson.rules:
        held = f"it has just held {counted(lesson.held, 'comment')} ({desk.key_for('held')} shows). "
        return f"New rule: {held if lesson.held else ''}{' '.join(rule.text for rule in lesson.rules)}"
    freed = f"that opens {counted(lesson.freed, 'held comment')}. " if lesson.freed else ""
    return f"Rule lifted: {freed}It said: {' '.join(rule.text for rule in lesson.lifted)}"
