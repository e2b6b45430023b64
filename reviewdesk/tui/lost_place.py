"""Returning to the reader's line when it comes back, as it does after a stash or a half-saved file."""

from collections.abc import Iterator
from contextlib import contextmanager

from reviewdesk.store.review_state import ReadingPosition
from reviewdesk.view.navigation import find_again, place_of
from reviewdesk.view.rows import Card, CodeRow, Row, RowPosition
from reviewdesk.view.viewport import Viewport


class LostPlace:
    def __init__(self) -> None:
        self._lost: tuple[RowPosition, Row, ReadingPosition] | None = None
        self._left_at: ReadingPosition | None = None  # If the cursor is elsewhere, the reader has moved on.

    @contextmanager
    def keeping(self, viewport: Viewport) -> Iterator[None]:
        document, cursor = viewport.document, viewport.cursor
        if place_of(document, cursor) != self._left_at:
            self._lost = None
        mark = cursor, viewport.row, viewport.place
        with viewport.keeping_place():
            yield
        if self._lost and (found := _position_of(viewport, *self._lost)):
            viewport.resume(place_of(document, found)._replace(row=self._lost[2].row))
            self._lost = None
        elif _content(mark[1]) not in (None, _content(viewport.row)):
            self._lost = self._lost or mark
        self._left_at = place_of(document, viewport.cursor)


def _position_of(
    viewport: Viewport, old: RowPosition, row: Row, place: ReadingPosition
) -> RowPosition | None:
    found = find_again(viewport.document, old, row, place)
    section = viewport.document.section(found.section)
    is_same = section.path == place.path and _content(section.rows(found.block)[found.at]) == _content(row)
    return found if is_same else None


def _content(row: Row) -> str | None:
    return row.line.text if isinstance(row, CodeRow) else row.id if isinstance(row, Card) else None
