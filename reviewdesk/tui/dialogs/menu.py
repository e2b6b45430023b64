"""A list whose cursor is a sign, like the desk's own, so that it shows without colours too."""

from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip
from textual.widgets import OptionList

_CURSOR = Strip([Segment("▶ ", Style(bold=True))])


class Menu(OptionList):
    def render_line(self, y: int) -> Strip:
        line = super().render_line(y)
        if self._is_highlighted(line) and not (y and self._is_highlighted(super().render_line(y - 1))):
            return Strip.join([_CURSOR, line.crop(_CURSOR.cell_length)])
        return line

    def _is_highlighted(self, line: Strip) -> bool:
        return any(piece.style and piece.style.meta.get("option", -1) == self.highlighted for piece in line)
