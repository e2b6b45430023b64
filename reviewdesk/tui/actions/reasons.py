"""Deciding with a reason."""

from reviewdesk.comments.comment import ADVICE, Comment
from reviewdesk.comments.records import Why
from reviewdesk.tui.app import Desk
from reviewdesk.tui.dialogs.base import LEAD_WIDTH
from reviewdesk.tui.dialogs.choose import MenuDialog, MenuOption
from reviewdesk.tui.dialogs.line import LineDialog
from reviewdesk.view.spans import Spans, fit, label


async def accept_with_reason(desk: Desk) -> None:
    comment = desk.require_comment()
    reason = await desk.ask(LineDialog(desk, "Accept", "Why it matters (optional)", "accept", _lead(comment)))
    if reason is not None:
        desk.decide("accept", None, reason, comment)


async def reject_with_reason(desk: Desk) -> None:
    comment = desk.require_comment()
    choices: list[MenuOption[Why]] = [
        MenuOption("w", "wrong here", "wrong", "holds it and its rewordings on this code"),
        MenuOption("k", "never this kind", "kind", _reach_of_never(comment)),
        MenuOption("o", "just this once", "once", "holds only this comment"),
    ]
    why = await desk.ask(MenuDialog(desk, "Reject, because it is", choices, _lead(comment)))
    if why is None:
        return
    name = next(choice.name for choice in choices if choice.value == why)
    purpose = "A reason, which goes into the rule (optional)" if why == "kind" else "A reason (optional)"
    reason = await desk.ask(LineDialog(desk, f"Reject: {name}", purpose, "reject", _lead(comment)))
    if reason is not None:
        desk.decide("reject", why, reason, comment)


def _reach_of_never(comment: Comment) -> str:
    if comment.traits.finds_secrets:
        return "holds only this one: no rule hides a secret"
    if comment.rule_code:
        return f"makes a rule against {comment.rule_code}"
    if comment.category in ADVICE:
        return f"makes a rule against {comment.category} comments"
    return "makes a rule against problems like this one"


def _lead(comment: Comment) -> list[Spans]:
    return [fit([(label(comment.message[: 2 * LEAD_WIDTH]), "muted")], LEAD_WIDTH)]
