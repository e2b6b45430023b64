"""A whole file as a diff, and a file rebuilt from one."""

from io import BytesIO

from reviewdesk.diff.hunks import FileDiff, Hunk, Side
from reviewdesk.diff.pieces import pieces


def as_addition(content: bytes) -> bytes:
    """A patch that adds the content, for the diff reader to hold to its limits. The name is a stand-in."""
    lines = content.count(b"\n", 0, -1) + 1
    head = b"--- /dev/null\n+++ new\n@@ -0,0 +1,%d @@\n+" % lines
    ending = b"\n" if content.endswith(b"\n") else b"\n\\ No newline at end of file\n"
    return b"".join((head, content.removesuffix(b"\n").replace(b"\n", b"\n+"), ending))


def other_side(file: FileDiff, text: str, side: Side) -> str | None:
    """Given the text of one side, the other's. None if the hunks do not fit the text."""
    content = other_content(file, text.encode(errors="replace"), side)
    return None if content is None else content.decode(errors="replace")


def other_content(file: FileDiff, content: bytes, side: Side) -> bytes | None:
    """The same for bytes, in whatever encoding."""
    known = BytesIO(content).readlines()
    only_here, only_there = (b"+", b"-") if side == "new" else (b"-", b"+")
    parts, done = [], 0
    for piece in (piece for hunk in file.hunks for piece in pieces(hunk)):
        lines = _signed_lines(piece)
        here = [line for sign, line in lines if sign != only_there]
        start = (piece.new_start if side == "new" else piece.old_start) - 1
        if not done <= start <= len(known) or known[start : start + len(here)] != here:
            return None
        parts += known[done:start]
        parts.append(b"".join(line for sign, line in lines if sign != only_here))
        done = start + len(here)
    return b"".join(parts + known[done:])


def _signed_lines(hunk: Hunk) -> list[tuple[bytes, bytes]]:
    lines: list[tuple[bytes, bytes]] = []
    for raw in hunk.buffer[hunk.start : hunk.stop].removesuffix(b"\n").split(b"\n"):
        if raw.startswith(b"\\"):  # "\ No newline at end of file".
            lines[-1:] = [(sign, line[:-1]) for sign, line in lines[-1:]]
        elif raw in (b"", b"\r"):  # Editors and mailers strip the space from an empty line.
            lines.append((b" ", raw + b"\n"))
        else:
            lines.append((raw[:1], raw[1:] + b"\n"))
    return lines


def ended_lines(text: str) -> list[str]:
    """Lines with their ends. Only a line feed ends one, as in git."""
    *ended, last = text.split("\n")
    return [f"{line}\n" for line in ended] + ([last] if last else [])
