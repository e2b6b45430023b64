"""Keys about the desk itself."""

import os
import signal

from reviewdesk.core.errors import BadInput
from reviewdesk.tui.app import Desk
from reviewdesk.tui.keys import TABLE
from reviewdesk.view.overlays import Overlay, key_lines, review_lines


def show_help(desk: Desk) -> None:
    labels = desk.keymap.all_labels
    groups = {
        name: [(" ".join(labels.get(key.name, ())), key.does) for key in keys] for name, keys in TABLE.items()
    }
    desk.page.cover(Overlay("Help", lambda width: key_lines(groups, width)))


def details(desk: Desk) -> None:
    desk.page.cover(Overlay("This review", lambda width: review_lines(desk.page.status, width)))


def reload(desk: Desk) -> None:
    desk.reload()


async def next_step(desk: Desk) -> None:
    if not (onward := desk.page.status.tour[1:]):
        raise BadInput(
            "This is the last step." if desk.page.status.tour else "Only 'reviewdesk demo' has steps."
        )
    await desk.open_target(onward[0].spec)
    desk.page.status.tour = onward
    desk.repaint()


def cancel(desk: Desk) -> None:
    page = desk.page
    if page.reader.anchor:
        desk.clear_selection()
    elif page.status.search:
        page.search_for("")
    elif page.status.wait and desk.session:
        desk.session.stop()


def repaint(desk: Desk) -> None:
    if desk.terminal:
        desk.terminal.forget()


def suspend(desk: Desk) -> None:
    if desk.terminal:
        with desk.suspend():
            os.killpg(os.getpgrp(), signal.SIGTSTP)


def leave(desk: Desk) -> None:
    desk.exit()
