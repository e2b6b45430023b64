"""A whole file as a diff, and a file rebuilt from one."""

from reviewdesk.core.diff import FileDiff, Side
from reviewdesk.core.pieces import pieces


def as_addition(content: bytes) -> bytes:
    """A patch that adds the content, for the diff reader to hold to its limits. The name is a stand-in."""
    lines = content.count(b"\n", 0, -1) + 1
    head = b"--- /dev/null\n+++ new\n@@ -0,0 +1,%d @@\n+" % lines
    ending = b"\n" if content.endswith(b"\n") else b"\n\\ No newline at end of file\n"
    return b"".join((head, content.removesuffix(b"\n").replace(b"\n", b"\n+"), ending))


def other_side(file: FileDiff, text: str, side: Side) -> str | None:
    """Given the text of one side, the other's. None if the hunks do not fit the text."""
    known = ended_lines(text)
    absent = "+" if side == "new" else "-"
    parts, done = [], 0
    for piece in (piece for hunk in file.hunks for piece in pieces(hunk)):
        lines = piece.lines()
        here = [line.text + line.end for line in lines if line.number(side) is not None]
        start = (piece.new_start if side == "new" else piece.old_start) - 1
        there = known[start : start + len(here)]
        there[-1:] = [line.removesuffix("\r") for line in there[-1:]]  # As `Line` has one with no end.
        if not done <= start <= len(known) or there != here:
            return None
        parts += known[done:start]
        parts.append("".join(line.text + line.end for line in lines if line.sign != absent))
        done = start + len(here)
    return "".join(parts + known[done:])


def ended_lines(text: str) -> list[str]:
    """Lines with their ends. Only a line feed ends one, as in git."""
    *ended, last = text.split("\n")
    return [f"{line}\n" for line in ended] + ([last] if last else [])
