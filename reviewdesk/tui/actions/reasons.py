"""Deciding with a reason."""

from reviewdesk.comments.comment import ADVICE, Comment
from reviewdesk.comments.records import Why
from reviewdesk.tui.actions.deciding import decide
from reviewdesk.tui.desk import Desk
from reviewdesk.tui.dialogs.base import LEAD_WIDTH
from reviewdesk.tui.dialogs.prompts import LineDialog, MenuDialog, MenuOption
from reviewdesk.view.spans import Spans, fit, label


async def accept_with_reason(desk: Desk) -> None:
    comment = desk.require_comment()
    reason = await desk.window.ask(
        LineDialog(desk.window, "Accept", "Why it matters (optional)", "accept", _quoted(comment))
    )
    if reason is not None:
        decide(desk, comment, "accept", reason=reason)


async def reject_with_reason(desk: Desk) -> None:
    comment = desk.require_comment()
    choices: list[MenuOption[Why]] = [
        MenuOption("w", "wrong here", "wrong", "holds it and its rewordings on this code"),
        MenuOption("k", "never this kind", "kind", _effect_of_never(comment)),
        MenuOption("o", "just this once", "once", "holds only this comment"),
    ]
    why = await desk.window.ask(MenuDialog(desk.window, "Reject, because it is", choices, _quoted(comment)))
    if why is None:
        return
    name = next(choice.name for choice in choices if choice.value == why)
    purpose = "A reason, which goes into the rule (optional)" if why == "kind" else "A reason (optional)"
    reason = await desk.window.ask(
        LineDialog(desk.window, f"Reject: {name}", purpose, "reject", _quoted(comment))
    )
    if reason is not None:
        decide(desk, comment, "reject", why, reason)


def _effect_of_never(comment: Comment) -> str:
    if comment.traits.finds_secrets:
        return "holds only this one: no rule hides a secret"
    if comment.rule_code:
        return f"makes a rule against {comment.rule_code}"
    if comment.category in ADVICE:
        return f"makes a rule against {comment.category} comments"
    return "makes a rule against problems like this one"


def _quoted(comment: Comment) -> list[Spans]:
    return [fit([(label(comment.message[: 2 * LEAD_WIDTH]), "muted")], LEAD_WIDTH)]
