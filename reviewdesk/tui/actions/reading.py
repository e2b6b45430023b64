"""Changing how much of the diff is shown, and how."""

from reviewdesk.background import in_thread
from reviewdesk.diff.hunks import FileDiff
from reviewdesk.errors import BadInput
from reviewdesk.tui.app import Desk
from reviewdesk.view.navigation import gaps_at
from reviewdesk.view.rows import Card, CodeRow, Gap, HeaderRow, RowPosition
from reviewdesk.view.sections import ExpandedFile, ViewOptions, expanded_file

_MORE_LINES = 20
_ALL_LINES = 10**9


async def expand(desk: Desk) -> None:
    reader, document = desk.page.reader, desk.page.document
    row, section = reader.row, document.section(reader.cursor.section)
    if isinstance(row, Card):
        _turn(desk, row.id)
    elif section.folded or not section.path or (isinstance(row, HeaderRow) and section.parts):
        _turn(desk, section.path)
    else:
        gaps = gaps_at(document, reader.cursor)
        context = await _context(desk)
        opened = {gap: context.opened.get(gap, 0) + _MORE_LINES for gap in gaps}
        if not _open(desk, context._replace(opened={**context.opened, **opened})):
            raise BadInput(f"No lines are hidden here. {desk.key_for('whole_file')} shows the whole file.")


async def whole_file(desk: Desk) -> None:
    file = _file(desk)
    if desk.page.document.section(desk.page.reader.cursor.section).folded:
        _turn(desk, file.path)
    context = await _context(desk)
    everything = dict.fromkeys(range(len(file.hunks) + 1), _ALL_LINES)
    if not _open(desk, context._replace(opened={} if context.opened == everything else everything)):
        raise BadInput("The whole file is shown already.")


def fold(desk: Desk) -> None:
    if not _file(desk).hunks:
        raise BadInput("This file has no lines to fold.")
    _turn(desk, _file(desk).path)


def mark_viewed(desk: Desk) -> None:
    reader, document, file = desk.page.reader, desk.page.document, _file(desk)
    number, was_viewed = reader.cursor.section, document.is_viewed(file)
    reader.anchor = None
    reader.go(RowPosition(number), at_top=True)
    with reader.keeping_place():
        document.set_viewed(file, not was_viewed)
    if was_viewed:
        return
    files = document.target.diff.files
    onwards = (at % len(files) for at in range(number, number + len(files)))
    if (unviewed := next((at for at in onwards if not document.is_viewed(files[at])), None)) is None:
        desk.say("Every file is viewed.", "good")
    else:
        reader.go(RowPosition(unviewed + 1), at_top=True)


def select(desk: Desk) -> None:
    reader = desk.page.reader
    if not reader.anchor and not isinstance(reader.row, CodeRow):
        raise BadInput("A selection starts on a line of code. Move to one first.")
    reader.anchor = None if reader.anchor else reader.cursor


def toggle_split(desk: Desk) -> None:
    look = desk.page.document.look
    _wear(desk, look._replace(split=not look.split))
    if not look.split and not desk.page.document.section(desk.page.reader.cursor.section).split:
        desk.say("Split view is on, for files that have two sides.", "muted")


def toggle_whitespace(desk: Desk) -> None:
    look = desk.page.document.look
    _wear(desk, look._replace(ignore_space=not look.ignore_space))


def toggle_tree(desk: Desk) -> None:
    desk.page.tree.shown = not desk.page.pane_left


def _wear(desk: Desk, look: ViewOptions) -> None:
    with desk.page.reader.keeping_place():
        desk.page.document.look = look
        desk.page.document.forget()


def _turn(desk: Desk, key: str) -> None:
    reader = desk.page.reader
    path = reader.document.path(reader.cursor.section)
    if key == path:
        reader.anchor = None
        reader.go(RowPosition(reader.cursor.section), at_top=True)
    with reader.keeping_place():
        reader.document.turn(key, path)
    desk.repaint()


def _file(desk: Desk) -> FileDiff:
    if (file := desk.page.document.file(desk.page.reader.cursor.section)) is None:
        raise BadInput("This is not a file of the diff. Move to one first.")
    return file


async def _context(desk: Desk) -> ExpandedFile:
    document, number, file = desk.page.document, desk.page.reader.cursor.section, _file(desk)
    if known := document.contexts.get(number):
        return known
    if file.status in ("added", "deleted") or file.binary:
        raise BadInput("There is no more of this file to show.")
    text = await in_thread(document.target.tree.read, file.path, "new")
    if text is None:
        raise BadInput("The rest of this file cannot be read here: only its changed lines are known.")
    if desk.page.document.file(desk.page.reader.cursor.section) is not file:
        raise BadInput(f"You left {file.path} before it was fetched.")
    if (context := expanded_file(file, text)) is None:
        raise BadInput(f"The file no longer matches this diff. {desk.key_for('reload')} reloads it.")
    return context


def _open(desk: Desk, context: ExpandedFile) -> bool:
    """Return whether that shows anything different."""
    reader, document = desk.page.reader, desk.page.document
    number = reader.cursor.section
    before, gap = document.section(number), reader.row
    part = before.part(reader.cursor.block)
    with reader.keeping_place():
        document.contexts[number] = context
        document.forget([before.path])
    after = document.section(number)
    if isinstance(gap, Gap) and part and (block := after.gap_block(part.gap)):
        reader.go(RowPosition(number, block, len(after.rows(block)) - 1))  # So that the same key shows more.
    desk.repaint()
    return after.opened_lines != before.opened_lines
