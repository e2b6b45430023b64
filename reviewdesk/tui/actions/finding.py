"""Searching, filtering, and picking from lists."""

from reviewdesk.comments.comment import SEVERITIES, STATES
from reviewdesk.errors import BadInput
from reviewdesk.tui.app import Desk
from reviewdesk.tui.dialogs.filter import FilterDialog
from reviewdesk.tui.dialogs.pick import PickerDialog
from reviewdesk.tui.dialogs.search import Search
from reviewdesk.view.pickers import command_line, comment_line, file_line
from reviewdesk.view.rows import RowPosition


async def search(desk: Desk) -> None:
    if (text := await desk.ask(Search())) is None:
        return
    page = desk.page
    spot = page.match(text) if text else None
    page.search_for(text if spot else "")
    if spot:
        page.reader.go(spot)
    elif text:
        raise BadInput(f"'{text}' is not in the diff.")


async def pick_file(desk: Desk) -> None:
    document = desk.page.document
    if not (paths := [document.path(number) for number in range(1, len(document))]):
        raise BadInput("There are no files here.")
    picked = await desk.ask(
        PickerDialog(desk, "Files", paths, lambda at, width: file_line(document, paths[at], width))
    )
    if picked is not None and (number := desk.page.document.number_of(paths[picked])) is not None:
        desk.page.reader.anchor = None
        desk.page.reader.go(RowPosition(number), at_top=True)


async def list_comments(desk: Desk) -> None:
    document = desk.page.document
    shown = document.filter._replace(states=document.filter.states | {"held"})
    comments = sorted(
        filter(shown.shows, document.comments.values()),
        key=lambda each: (
            SEVERITIES.index(each.severity),
            STATES.index(each.state),
            each.path,
            each.line or 0,
        ),
    )
    if not comments:
        hidden = f"The filter hides every comment. {desk.key_for('filter')} changes it."
        raise BadInput(hidden if document.comments else "There are no comments.")
    texts = [f"{c.severity} {c.state} {c.category or ''} {c.where} {c.message[:300]}" for c in comments]
    dialog = PickerDialog(
        desk, "Comments, most severe first", texts, lambda at, width: comment_line(comments[at], width), True
    )
    if (picked := await desk.ask(dialog)) is not None:
        desk.go_to(comments[picked])


async def filter_comments(desk: Desk) -> None:
    await desk.ask(FilterDialog(desk))


async def pick_command(desk: Desk) -> None:
    keys, labels = list(desk.keymap.rows.values()), desk.keymap.all_labels
    texts = [f"{key.does} {key.name}" for key in keys]
    dialog = PickerDialog(
        desk,
        "Commands",
        texts,
        lambda at, width: command_line(keys[at].does, labels.get(keys[at].name, ()), width),
    )
    if (picked := await desk.ask(dialog)) is not None:
        desk.keyboard.run(keys[picked].name)
