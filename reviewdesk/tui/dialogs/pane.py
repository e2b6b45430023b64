"""A sheet as a widget. Only the lines in view are drawn."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from textual.geometry import Size
from textual.strip import Strip
from textual.widget import Widget

from reviewdesk.tui.theme import strip_of
from reviewdesk.view.palette import Palette
from reviewdesk.view.scroll_list import BAR_WIDTH, CURSOR_WIDTH, ListItem, ScrollList
from reviewdesk.view.spans import Spans

T = TypeVar("T")

_NARROWEST = 20


class Pane(Widget, Generic[T]):
    def __init__(self, palette: Palette, items: Callable[[int], Iterable[ListItem[T]]]) -> None:
        """`items` takes a width."""
        super().__init__()
        self.sheet: ScrollList[T] = ScrollList()
        self._palette, self._items = palette, items
        self._width = 80  # Keys may come before the first layout.
        self._window: list[Spans] = []

    def lay_out(self) -> None:
        self.sheet.hold(self._items(max(self._width - CURSOR_WIDTH - BAR_WIDTH, _NARROWEST)))
        self.draw()
        self.refresh(layout=True)

    def draw(self) -> None:
        self._window = []
        self.refresh()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        """In a frame that grows with its contents: all the lines, or those that the others leave room for."""
        self._fit(width)
        others = [each for each in self.siblings if each.display]
        taken = sum(
            each.get_content_height(container, viewport, width) + each.styles.gutter.height for each in others
        )
        margins = sum(each.styles.margin.height for each in (self, *others))
        return max(min(len(self.sheet), viewport.height - taken - margins - 2), 1)

    def render_line(self, y: int) -> Strip:
        if not self._window:
            self._window = self.sheet.window(self.size.width, self.size.height)
        return strip_of(self._window[y] if y < len(self._window) else [], self._palette)

    def on_resize(self) -> None:
        self._fit(self.size.width)
        self.sheet.height = self.size.height
        self.draw()

    def _fit(self, width: int) -> None:
        if width != self._width:
            self._width = width
            self.lay_out()
