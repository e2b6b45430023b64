"""Small plots as rows of spans. They read without colour: each series has a mark of its own."""

from collections.abc import Sequence
from typing import NamedTuple

from reviewdesk.view.spans import Spans, fit, label

_MARKS = (("●", "accent"), ("○", "warn"), ("×", "held"), ("+", "good"))


class Series(NamedTuple):
    name: str
    values: Sequence[float | None]  # None leaves a gap.


def bar_of(value: float, top: float, cells: int, role: str = "accent") -> Spans:
    """A bar in exactly this many cells. Anything above zero shows."""
    halves = min(max(round(2 * cells * value / top), 1), 2 * cells) if value > 0 and top > 0 else 0
    return fit([("━" * (halves // 2) + "╸" * (halves % 2), role)], cells)


def line_plot(
    series: Sequence[Series], cells: int, height: int = 8, ends: tuple[str, str] = ("", ""), top: float = 0
) -> list[Spans]:
    """Values from zero up, spread over the width. `ends` label the first and the last of them."""
    top = top or max((value or 0 for line in series for value in line.values), default=0) or 1
    scale = {0: "0", height - 1: f"{top:,.0f}" if top >= 10 else f"{top:.2g}"}
    margin = len(scale[height - 1])
    columns = max(cells - margin - 2, 2)
    grid = [[(" ", "")] * columns for _ in range(height)]
    legend: Spans = [(" " * (margin + 2), "")]
    for index, line in enumerate(series):
        mark = _MARKS[index % len(_MARKS)]
        legend += [mark, (f" {label(line.name)}   ", "muted")]
        for column, value, measured in _trace(line.values, columns):
            row = grid[min(round(value / top * (height - 1)), height - 1)]
            if measured or row[column][0] == " ":
                row[column] = mark if measured else ("·", mark[1])
    rows = [
        [(f"{scale.get(level, ''):>{margin}} {'┤' if level in scale else '│'}", "muted"), *grid[level]]
        for level in reversed(range(height))
    ]
    first, last = map(label, ends)
    rows.append([(f"{'':{margin}} └{'─' * columns}", "muted")])
    if first or last:
        rows.append([(f"{'':{margin + 2}}{first}{last:>{max(columns - len(first), 0)}}", "muted")])
    return [*rows, legend]


def _trace(values: Sequence[float | None], columns: int) -> list[tuple[int, float, bool]]:
    """For each column, the value there, and whether it was measured or only lies between two that were."""
    step = (columns - 1) / max(len(values) - 1, 1)
    points = {round(index * step): value for index, value in enumerate(values) if value is not None}
    trace = [(column, value, True) for column, value in points.items()]
    for (left, start), (right, stop) in zip(points.items(), list(points.items())[1:], strict=False):
        slope = (stop - start) / (right - left)
        trace += [(column, start + slope * (column - left), False) for column in range(left + 1, right)]
    return trace
