"""Taking a comment out of the desk: into the working tree, the editor or the clipboard."""

from reviewdesk.background import in_thread
from reviewdesk.desktop import clipboard
from reviewdesk.desktop.editor import edit_file
from reviewdesk.errors import BadInput, Busy, DeskError
from reviewdesk.text import clean, counted
from reviewdesk.tui.desk import Desk
from reviewdesk.view.markdown import comment_blocks, markdown


def apply_fix(desk: Desk) -> None:
    review, comment = desk.review, desk.require_comment()
    if review.fixer.revert(comment.id):
        desk.window.say(f"Took the fix back: {comment.path} is as it was.")
        return
    desk.refresh(comment.path)
    shown, comment = comment, review.comments.get(comment.id, comment)
    if comment.state != shown.state and comment.state in ("rejected", "held"):
        raise BadInput(f"This comment was {comment.state} meanwhile, so the file is left as it is.")
    is_new = review.fixer.apply(comment, desk.api.working_tree(review.target))
    done = (
        f"Fixed {comment.where} in the working tree." if is_new else "The working tree has this fix already."
    )

    def accept() -> None:
        try:
            desk.redraw(review.decide(comment.id, "accept").paths)
        except Busy:
            raise
        except DeskError as error:
            raise DeskError(f"{done} The comment is not accepted. {error}") from error
        desk.require_session().log_changed()

    desk.window.say(f"{done} {desk.keymap.label('apply_fix')} again takes it back.")
    if comment.state != "accepted":  # Whoever takes the fix agrees with the comment.
        desk.writes.run(accept)


def open_editor(desk: Desk) -> None:
    lines = desk.page.viewport.selection
    if not lines.path:
        raise BadInput("There is no file here. Move to a line first.")
    path = desk.api.working_tree(desk.review.target).locate(lines.path)
    line = lines.first if lines.side == "new" else None
    with desk.window.suspend():
        edit_file(path, line or desk.page.viewport.nearest_new_line)
    desk.window.say(f"If you changed the file, {desk.keymap.label('reload')} reviews it again.")


def copy(desk: Desk) -> None:
    lines = desk.page.viewport.selection
    if shown := desk.comment:
        if desk.session and desk.session.review:
            desk.refresh(shown.path)
        _copy(desk, "\n\n".join(comment_blocks(desk.comment or shown)), "the comment")
    elif desk.thread:
        _copy(
            desk, "\n\n".join(f"{reply.author}: {reply.body}" for reply in desk.thread.replies), "the thread"
        )
    elif lines.first:
        _copy(desk, lines.code, counted(lines.code.count("\n") + 1, "line"))
        desk.clear_selection()
    elif lines.path:
        _copy(desk, lines.path, "the path")
    else:
        raise BadInput("There is nothing to copy here. Move to a line or a comment.")


def copy_accepted(desk: Desk) -> None:
    desk.review.refresh()
    desk.redraw()
    accepted = [comment for comment in desk.review.comments.values() if comment.state == "accepted"]
    if not accepted:
        raise BadInput(f"No comment is accepted yet. {desk.keymap.label('accept')} accepts one.")
    text = markdown(desk.review.target.label, accepted)
    _copy(desk, text, f"{counted(len(accepted), 'accepted comment')} as Markdown")


def _copy(desk: Desk, text: str, what: str) -> None:
    # It is likely to be pasted into a terminal.
    desk.window.copy_to_clipboard(clean(text))
    desk.window.say(f"Copied {what}.")
    desk.window.start(_copy_outside(desk, clean(text), what))


async def _copy_outside(desk: Desk, text: str, what: str) -> None:
    try:
        await in_thread(clipboard.copy, text)
    except DeskError as error:
        desk.window.say(f"Copied {what}, through the terminal only. {error}", "warn")
