"""Tools describe a fix as pieces of lines to replace. A suggestion replaces whole lines."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from reviewdesk.comments.comment import Finding


class Replacement(NamedTuple):
    """Lines and columns count from 1, and the end is the first character that stays."""

    line: int
    column: int
    end_line: int
    end_column: int | None  # None for the end of the line.
    text: str


def with_fix(finding: Finding, replacements: Sequence[Replacement], lines: Mapping[int, str]) -> Finding:
    """Add the suggestion, if the whole fix lies on known lines from the finding's own onwards."""
    first = finding.line
    if first is None or not replacements or min(piece.line for piece in replacements) != first:
        return finding
    # A piece that ends at the start of a line takes only the line end before it.
    last = max(max(piece.line, piece.end_line - (piece.end_column == 1)) for piece in replacements)
    if any(number not in lines for number in range(first, last + 1)):
        return finding
    old = [lines[number] + "\n" for number in range(first, last + 1)]
    starts = list(accumulate(map(len, old), initial=0))
    text, position = "".join(old), 0
    parts: list[str] = []
    for piece in sorted(replacements, key=lambda piece: (piece.line, piece.column)):
        if piece.end_line < piece.line:
            return finding
        row, end_row = piece.line - first, piece.end_line - first
        start = starts[row] + piece.column - 1
        end = starts[end_row] + piece.end_column - 1 if piece.end_column else starts[end_row + 1] - 1
        if not position <= start <= end <= len(text):
            return finding
        parts += text[position:start], piece.text.replace("\r\n", "\n")
        position = end
    fixed = "".join(parts) + text[position:]
    if fixed == text or "\ufffd" in text or "\ufeff" in text:  # It cannot restore bytes that were not text.
        return finding
    finding_on_range = finding._replace(end_line=last if last > first else None)
    if not fixed or (text.strip() and not fixed.strip()):
        return finding_on_range._replace(suggestion="")
    is_whole_lines = fixed.strip() and fixed.endswith("\n")
    return finding_on_range._replace(suggestion=fixed[:-1]) if is_whole_lines else finding
