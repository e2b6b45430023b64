"""Moving the cursor."""

from reviewdesk.errors import BadInput
from reviewdesk.tui.app import Desk
from reviewdesk.view.navigation import is_open, next_card, next_hunk
from reviewdesk.view.rows import RowPosition


def down(desk: Desk) -> None:
    desk.page.reader.step(forward=True)


def up(desk: Desk) -> None:
    desk.page.reader.step(forward=False)


def half_down(desk: Desk) -> None:
    desk.page.reader.scroll(desk.page.reader.height // 2)


def half_up(desk: Desk) -> None:
    desk.page.reader.scroll(-(desk.page.reader.height // 2))


def page_down(desk: Desk) -> None:
    desk.page.reader.scroll(desk.page.reader.height - 2)


def page_up(desk: Desk) -> None:
    desk.page.reader.scroll(2 - desk.page.reader.height)


def top(desk: Desk) -> None:
    desk.page.reader.go(desk.page.reader.start)


def bottom(desk: Desk) -> None:
    desk.page.reader.go(desk.page.reader.end())


def next_stop(desk: Desk) -> None:
    _to_stop(desk, forward=True)


def previous_stop(desk: Desk) -> None:
    _to_stop(desk, forward=False)


def hunk_after(desk: Desk) -> None:
    _go(desk, next_hunk(desk.page.document, desk.page.reader.cursor, True), "There is no later hunk.")


def hunk_before(desk: Desk) -> None:
    _go(desk, next_hunk(desk.page.document, desk.page.reader.cursor, False), "There is no earlier hunk.")


def new_hunk(desk: Desk) -> None:
    document, reader = desk.page.document, desk.page.reader
    if not document.seen.paths:
        raise BadInput("Nothing is new since your last look.")
    spots = (
        next_hunk(document, origin, True, document.seen.is_new) for origin in (reader.cursor, reader.start)
    )
    _go(desk, next(filter(None, spots), None), "What is new is in folded files.")


def file_after(desk: Desk) -> None:
    reader = desk.page.reader
    if reader.cursor.section + 1 >= len(reader.document):
        raise BadInput(
            "This is the last file." if reader.document.target.complete else "More is still loading."
        )
    reader.go(RowPosition(reader.cursor.section + 1), at_top=True)


def file_before(desk: Desk) -> None:
    reader = desk.page.reader
    if reader.cursor == reader.start:
        raise BadInput("This is the first file.")
    reader.go(RowPosition(max(reader.cursor.section - 1, reader.start.section)), at_top=True)


def _to_stop(desk: Desk, forward: bool) -> None:
    reader, document, status = desk.page.reader, desk.page.document, desk.page.status
    origin = reader.cursor
    if status.search:
        _go(desk, desk.page.match(status.search, forward), f"'{status.search}' is not in the diff.")
    else:
        _go(desk, next_card(document, origin, forward, is_open), why_none_open(desk))
    if reader.cursor == origin:
        desk.say("This is the only one.", "muted")
    elif (reader.cursor > origin) != forward:
        desk.say(f"Went round to the {'first' if forward else 'last'} one.", "muted")


def why_none_open(desk: Desk) -> str:
    document = desk.page.document
    if document.counts["open"]:
        return f"The filter hides every open comment. {desk.key_for('filter')} changes it."
    if desk.page.status.progress:
        return "No comment is open yet. The review is still running."
    said = "No comment is open."
    if document.target.pull:
        said += f" {desk.key_for('post')} posts the review."
    if document.counts["held"] and "held" not in document.filter.states:
        said += f" {desk.key_for('held')} shows the held ones."
    return said


def _go(desk: Desk, spot: RowPosition | None, otherwise: str) -> None:
    if spot is None:
        raise BadInput(otherwise)
    desk.page.reader.go(spot)
