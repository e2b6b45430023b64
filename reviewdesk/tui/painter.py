"""From one frame to the next in few bytes: only what changed is sent, and what moved is scrolled."""

from collections import Counter
from collections.abc import Sequence

from reviewdesk.view.palette import REVERSE, UNDERLINE, Pen
from reviewdesk.view.spans import width

Run = tuple[str, Pen]
Line = list[Run]  # As wide as the screen.

_PLAIN = Pen()
_WORTH_ERASING = 10  # Spaces. Fewer are cheaper to write than to erase and step over.
_WORTH_SCROLLING = 4  # Lines.


class Painter:
    def __init__(self, erases_in_colour: bool = True) -> None:
        self._erases_in_colour = erases_in_colour
        self.forget()

    def forget(self) -> None:
        """Trust nothing that is on the screen."""
        self._shown: list[Line] = []
        self._columns = 0
        self._pen = _PLAIN

    def paint(self, lines: Sequence[Line], columns: int) -> str:
        out: list[str] = []
        if (len(lines), columns) != (len(self._shown), self._columns):
            self._shown, self._columns, self._pen = [[] for _ in lines], columns, _PLAIN
            out.append("\x1b[0m")
        changed = [y for y, line in enumerate(lines) if line != self._shown[y]]
        if len(changed) > _WORTH_SCROLLING and (scroll := self._scroll(lines, changed)):
            out.append(scroll)
            changed = [y for y, line in enumerate(lines) if line != self._shown[y]]
        for y in changed:
            self._repaint(out, y, self._shown[y], lines[y])
            self._shown[y] = lines[y]
        return "".join(out)

    def _scroll(self, lines: Sequence[Line], changed: list[int]) -> str:
        """Find the shift that most changed lines agree on, and have the terminal make it."""
        before = {self._signature(self._shown[y]): y for y in changed}
        before.pop("", None)
        moves = [(before[mark] - y, y) for y in changed if (mark := self._signature(lines[y])) in before]
        shift, votes = max(Counter(by for by, _ in moves).items(), key=lambda each: each[1], default=(0, 0))
        if not shift or votes < _WORTH_SCROLLING:
            return ""
        moved = [y for by, y in moves if by == shift]
        top, bottom = moved[0] + min(shift, 0), moved[-1] + max(shift, 0) + 1
        region, blanks = self._shown[top:bottom], [[(" " * self._columns, _PLAIN)]] * abs(shift)
        self._shown[top:bottom] = region[shift:] + blanks if shift > 0 else blanks + region[:shift]
        reset, self._pen = _PLAIN.after(self._pen), _PLAIN
        # Deleting and inserting lines is understood more widely than the scrolling sequences are.
        move = f"\x1b[{shift}M" if shift > 0 else f"\x1b[{-shift}L"
        return f"{reset}\x1b[{top + 1};{bottom}r\x1b[{top + 1}H{move}\x1b[r"

    def _signature(self, line: Line) -> str:
        """A line's text to the right of the file tree, which stays still while the diff scrolls."""
        return "".join([text for text, _ in line])[self._columns // 5 + 4 :].strip()

    def _repaint(self, out: list[str], y: int, old: Line, new: Line) -> None:
        shared = min(len(old), len(new))
        start = next((at for at in range(shared) if old[at] != new[at]), shared)
        kept = next((at for at in range(shared - start) if old[-1 - at] != new[-1 - at]), shared - start)
        x = sum(width(text) for text, _ in new[:start])
        runs = new[start : len(new) - kept]
        blank_from = _blank_from(old, self._columns)
        out.append(f"\x1b[{y + 1};{x + 1}H" if x else f"\x1b[{y + 1}H")
        for index, (text, pen) in enumerate(runs):
            shows_blanks = REVERSE in pen.effects or UNDERLINE in pen.effects
            ink = text if shows_blanks else text.rstrip(" ")
            if ink:
                x = self._write(out, x, ink, pen)
            if blanks := len(text) - len(ink):
                last = index == len(runs) - 1
                self._blank(out, x, blanks, pen.background, last, is_blank=x >= blank_from)
                x += blanks

    def _write(self, out: list[str], x: int, text: str, pen: Pen) -> int:
        if pen != self._pen:
            out.append(pen.after(self._pen))
            self._pen = pen
        end = x + width(text)
        if end - x == len(text):
            out.append(text)
        else:  # If the terminal has other ideas about wide characters, the damage ends with this run.
            out.append(f"\x1b[{max(end - x, 1)}X{text}\x1b[{end + 1}G")
        return end

    def _blank(self, out: list[str], x: int, count: int, background: str, last: bool, is_blank: bool) -> None:
        if is_blank and not background and (last or count > 4):
            out.append("" if last else f"\x1b[{count}C")
            return
        current = self._pen
        if current.background != background or REVERSE in current.effects or UNDERLINE in current.effects:
            self._pen = Pen(background=background)
            out.append(self._pen.after(current))
        if background and not self._erases_in_colour:
            out.append(" " * count)
        elif x + count == self._columns:
            out.append("\x1b[K")
        elif count < (_WORTH_ERASING // 2 if last else _WORTH_ERASING):
            out.append(" " * count)
        else:
            out.append(f"\x1b[{count}X" if last else f"\x1b[{count}X\x1b[{count}C")


def _blank_from(line: Line, columns: int) -> int:
    """The column from which a line is known to show nothing."""
    for text, pen in reversed(line):
        if pen.background or REVERSE in pen.effects or UNDERLINE in pen.effects:
            break
        ink = text.rstrip(" ")
        columns -= len(text) - len(ink)
        if ink:
            break
    return columns
