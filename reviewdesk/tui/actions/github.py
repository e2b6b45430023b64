"""Posting, the inbox, and a pull request's threads."""

from reviewdesk.background import in_thread
from reviewdesk.diff.pull_request import USUAL_HOST, Pull, Thread
from reviewdesk.errors import BadInput, DeskError
from reviewdesk.forge import sending as threads
from reviewdesk.forge.sending import SUMMARY_DRAFT
from reviewdesk.review.posting import draft_of
from reviewdesk.tui.app import Desk
from reviewdesk.tui.dialogs.base import LEAD_WIDTH
from reviewdesk.tui.dialogs.compose import TextDialog
from reviewdesk.tui.dialogs.inbox import InboxScreen
from reviewdesk.tui.dialogs.post import PostPreview
from reviewdesk.view.spans import fit, label


async def post(desk: Desk) -> None:
    await desk.writes.drained()
    draft = draft_of(desk.review, summary=desk.drafts.open(SUMMARY_DRAFT) or "")
    desk.redraw(())
    if not (receipt := await desk.ask(PostPreview(desk, draft))):
        return
    desk.drafts.keep(SUMMARY_DRAFT, None)
    desk.say(f"{receipt.text} {receipt.url or ''}", "good")
    if desk.from_inbox:
        await inbox(desk, receipt.text)


async def inbox(desk: Desk, news: str = "") -> None:
    host = desk.target.pull.ref.host if desk.target and desk.target.pull else USUAL_HOST
    if ref := await desk.ask(InboxScreen(desk, lambda: desk.workbench.forge(host).inbox(), news)):
        desk.open_target(ref.url)
        desk.from_inbox = True
    elif desk.target is None:
        desk.exit()


async def reply(desk: Desk) -> None:
    pull, thread = _under_cursor(desk)
    drafts, last = desk.drafts, thread.replies[-1]
    purpose = f"reply\n{thread.replies[0].number}"
    lead = [fit([(label(last.author), "strong"), (f"  {label(last.body[:200])}", "muted")], LEAD_WIDTH)]
    text = await desk.ask(TextDialog(desk, "Reply on GitHub", purpose, lead=lead, submit="send"))
    if not text or not text.strip():
        return
    desk.say("Sending the reply…")
    try:
        forge = await in_thread(desk.workbench.forge, pull.ref.host)
        answered = await in_thread(threads.post_reply, forge, pull.ref, thread, text)
    except DeskError as error:
        raise DeskError(f"{error} Your reply is kept as a draft.") from error
    drafts.keep(purpose, None)
    _show(desk, answered, "Your reply is on GitHub.")


async def resolve(desk: Desk) -> None:
    pull, thread = _under_cursor(desk)
    desk.say("Reopening the thread…" if thread.resolved else "Resolving the thread…")
    forge = await in_thread(desk.workbench.forge, pull.ref.host)
    thread = await in_thread(threads.toggle_resolved, forge, thread)
    _show(
        desk, thread, f"Resolved. {desk.key_for('resolve')} reopens it." if thread.resolved else "Reopened."
    )


def _under_cursor(desk: Desk) -> tuple[Pull, Thread]:
    if not desk.target or not desk.target.pull:
        raise BadInput("Only a pull request has threads.")
    if not desk.thread:
        raise BadInput("There is no thread under the cursor. Move to one first.")
    return desk.target.pull, desk.thread


def _show(desk: Desk, thread: Thread, text: str) -> None:
    """The user may have moved on to another target while GitHub answered."""
    if desk.target and (pull := desk.target.pull):
        desk.review.target = desk.review.target._replace(pull=pull.with_thread(thread))
        desk.redraw({thread.path})
    desk.say(text, "good")
