"""The whole screen of the desk. The first frame and the running app both draw from here."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from reviewdesk.store.review_state import Place
from reviewdesk.view.blocks import Brush
from reviewdesk.view.document import Document, Filter
from reviewdesk.view.places import next_match, query_for
from reviewdesk.view.reader import Reader
from reviewdesk.view.rows import Spot
from reviewdesk.view.spans import Spans, fit
from reviewdesk.view.status import Status, footer, header, notices
from reviewdesk.view.syntax import Syntax
from reviewdesk.view.tree import Tree

if TYPE_CHECKING:
    from reviewdesk.view.overlays import Overlay

SMALLEST = (40, 8)


class Page:
    def __init__(self, document: Document, keys: Mapping[str, str], size: tuple[int, int]) -> None:
        self.status = Status()
        self.tree = Tree()
        self.overlay: Overlay | None = None
        self.size = size
        self.reader = Reader(document, Brush(Syntax(), keys, {}), *self._pane(0))

    @property
    def document(self) -> Document:
        return self.reader.document

    @property
    def pane_left(self) -> int:
        """The column at which the diff begins."""
        tree = self.tree.width(self.size[0])
        return tree + bool(tree)

    def open(self, document: Document, place: Place | None) -> None:
        """Turn to another target. Only the tour and the memory's state carry over."""
        earlier, self.status = self.status, Status()
        self.status.tour, self.status.settling = earlier.tour, earlier.settling
        self.reader = Reader(document, self.reader.brush._replace(query=None), *self._pane(0))
        if place:
            self.reader.resume(place)

    def cover(self, overlay: Overlay) -> None:
        self.overlay = overlay
        self.frame()  # A key that was typed ahead must find its lines laid out.

    def refilter(self, shown: Filter) -> None:
        with self.reader.keeping_place():
            self.document.filter = shown
            self.document.set_comments(self.document.comments.values())

    def match(self, text: str, forward: bool = True) -> Spot | None:
        with self.reader.keeping_place():  # It may unfold a file.
            return next_match(self.document, self.reader.cursor, forward, text)

    def search_for(self, text: str) -> None:
        self.status.search = text
        self.reader.repaint(self.reader.brush._replace(query=query_for(text) if text else None))

    def frame(self) -> list[Spans]:
        width, height = self.size
        if width < SMALLEST[0] or height < SMALLEST[1]:
            self.reader.drawn.clear()
            return [fit([("Make the window larger.", "")] if y == 0 else [], width) for y in range(height)]
        if self.overlay:
            self.reader.drawn.clear()
            return self.overlay.frame(self.reader.brush.keys, width, height)
        said = notices(self.status, self.reader.brush.keys, width)[-(height // 3) :]
        self.reader.resize(*self._pane(len(said)))
        body = self.reader.window()
        if self.pane_left:
            tree = self.tree.window(self.document, self.reader.cursor.section, self.pane_left - 1, len(body))
            body = [[*files, ("│", "muted"), *line] for files, line in zip(tree, body, strict=True)]
        return [
            header(self.document, self.status, width),
            *body,
            *said,
            footer(self.reader, self.status, width),
        ]

    def _pane(self, said: int) -> tuple[int, int]:
        width, height = map(max, self.size, SMALLEST)
        return width - self.pane_left, height - 2 - said
