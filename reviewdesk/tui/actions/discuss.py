"""Asking the model about the comment under the cursor, or the selected lines."""

from reviewdesk.errors import BadInput
from reviewdesk.sources.model.discussion import Discussion, DiscussionTopic
from reviewdesk.tui.app import Desk
from reviewdesk.tui.dialogs.discuss import DiscussDialog


async def discuss(desk: Desk) -> None:
    review, assistant = desk.review, desk.workbench.assistant()
    if assistant is None:
        raise BadInput(
            "There is no model to ask. Set GROQ_API_KEY or REVIEWDESK_BASE_URL, without --no-model."
        )
    if review.options.dry_run:
        raise BadInput("A dry run sends nothing. Open the review without --dry-run to ask.")
    discussion = Discussion(assistant, review.target, _topic(desk))
    if not await review.may_send(assistant.url):
        raise BadInput(
            f"You chose not to send this team's code to {assistant.url}. Restart to be asked again."
        )
    await desk.ask(DiscussDialog(desk, discussion))
    desk.clear_selection()


def _topic(desk: Desk) -> DiscussionTopic:
    selection = desk.selection
    if desk.comment and selection.first == selection.last:
        return DiscussionTopic.of(desk.comment)
    if selection.first is None:
        raise BadInput("Move to a comment or a line of code first.")
    return DiscussionTopic(selection.path, selection.side, selection.first, selection.code)
