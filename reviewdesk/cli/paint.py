"""Styled lines on standard output."""

import os
import sys
from collections.abc import Iterable

from reviewdesk.view.palette import Palette
from reviewdesk.view.spans import Spans, plain

_NARROWEST, _WIDEST = 60, 120


def print_spans(lines: Iterable[Spans]) -> None:
    """In colour on a terminal, and plain in a pipe."""
    paint = Palette.detect(os.environ).ansi if sys.stdout.isatty() else plain
    for line in lines:
        print(paint(line).rstrip())


def page_width(piped: int = _WIDEST) -> int:
    if not sys.stdout.isatty():
        return piped
    return max(min(os.get_terminal_size().columns or 80, _WIDEST), _NARROWEST)
