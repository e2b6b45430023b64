"""Private keys, of which a hunk may show the head, the tail or only a few lines from the middle."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from reviewdesk.secrets.names import has_secret_word
from reviewdesk.secrets.secret import CERTAIN, MASK, POSSIBLE, Secret

PRIVATE_KEY = "private-key"

_BASE64 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
_AS_ONES = bytes(byte in _BASE64 for byte in range(256))
_FULL_ROW = 60  # Keys are wrapped at 64, 70 or 76 columns.
_LONGEST_ROW = 77
_NEAR = 200  # Characters between two rows of one block, or between a block and its name.
# How a key starts when it is not wrapped: as DER, as OpenSSH's format, and as PEM encoded once more.
_OPENINGS = ("MII", "MIG", "MHcCAQ", "MC4CAQ", "b3BlbnNzaC1r", "LS0tLS1CRUdJTi")

_MARKER = r"(BEGIN|END) [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-*"
# A row ends at a line feed, or at the two characters that stand for one in a string.
_ROW = r"(?:[^\n\\]++|\\(?!n))++"
# Before the payload: line numbers, a diff sign, a comment's mark or a quote. After it: more of the same.
_BODY = (
    r"(?:[^\w+/]|\d{1,7}(?!\w|[+/=])|[+/]{1,3}(?![\w+/])|[bruf](?=[\"']))*+"
    r"([\w+/=]++(?:[.-]++[\w+/=]++)*+)(?:\W|(?<=\\)r)*+"
)
_FILLER = r"[\W\d]*+(?:r?|(?:Proc-Type|DEK-Info|Version|Comment):.*)"


class _KeyRow(NamedTuple):
    kind: Literal["BEGIN", "END", "body", "other"]
    start: int = 0
    end: int = 0


def find_private_keys(text: str, whole: bool) -> Iterator[Secret]:
    """In a `whole` file, rows of base64 count only if something shows that they are a key."""
    full_rows = [(start, end) for start, end in _long_runs(text) if _is_key_material(text[start:end])]
    if whole:
        full_rows = list(_rows_of_keys(text, full_rows))
    for start, end in full_rows:
        yield _key(text, start, end, POSSIBLE)
    if not full_rows and "PRIVATE KEY" not in text:
        return
    full_ends = {end for _, end in full_rows}
    groups = [list(rows) for _, rows in groupby(_rows(text), key=lambda row: row.kind)]
    for before, rows, after in zip([[], *groups], groups, [*groups[1:], []], strict=False):
        if rows[0].kind != "body":
            continue
        begun = bool(before) and before[0].kind == "BEGIN"
        ended = bool(after) and after[0].kind == "END"
        if not (begun or ended or any(row.end in full_ends for row in rows)):
            continue
        has_long_row = any(row.end - row.start >= 16 for row in rows)
        confidence = CERTAIN if has_long_row and (begun or ended) else POSSIBLE
        for row in rows:
            # A lone short word beside a marker is the code that handles keys, as in `else`.
            if (ended and has_long_row) or not re.fullmatch(
                r"[+/]{0,2}[a-z_]{1,15}", text[row.start : row.end]
            ):
                yield _key(text, row.start, row.end, confidence)


def _rows_of_keys(text: str, rows: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """The rows of each block that starts as a key does, or that a key's marker or a secret's name is near."""
    blocks: list[list[tuple[int, int]]] = []
    for start, end in rows:
        if not blocks or start - blocks[-1][-1][1] > _NEAR:
            blocks.append([])
        blocks[-1].append((start, end))
    for block in blocks:
        around = text[max(0, block[0][0] - _NEAR) : block[-1][1] + _NEAR]
        words = re.sub(rf"[A-Za-z0-9+/=]{{{_FULL_ROW},}}", "", around)
        is_named = has_secret_word(words) or "private" in words.lower()
        is_alone = block[0][0] == 0  # A file of nothing else, such as MongoDB's key file.
        if is_named or is_alone or any(text.startswith(_OPENINGS, start) for start, _ in block):
            yield from block


def _key(text: str, start: int, end: int, confidence: int) -> Secret:
    # A row of a key has an even length, so one "+" more is a diff's sign.
    has_sign = text[start] == "+" and (end - start) % 2 == 1 and end - start > 1
    return Secret(start + has_sign, end, PRIVATE_KEY, "private key", confidence)


def _long_runs(text: str) -> Iterator[tuple[int, int]]:
    if len(text) < _FULL_ROW:
        return
    ones = text.encode("ascii", "replace").translate(_AS_ONES) + b"\0"
    end = 0
    while (start := ones.find(b"\1" * _FULL_ROW, end)) >= 0:
        end = ones.index(0, start)
        if text.endswith((".", "sha384-", ";base64,"), 0, start):
            continue  # A path in an address, a checksum or an image.
        # Neither the "n" of an escaped line feed nor the name in `KEY=...` belongs to the run.
        start += text[start - 1 : start + 1] == "\\n"
        yield start + text[start:end].rstrip("=").rfind("=") + 1, end


def _is_key_material(run: str) -> bool:
    if len(run) < _FULL_ROW or "abcdefghij" in run or re.fullmatch(r"\+?0x[0-9A-F]+L?", run):
        return False
    if len(run) > _LONGEST_ROW:
        return run.removeprefix("+").startswith(_OPENINGS)
    # Hashes have one letter case, and long names and paths have few capitals.
    capitals = sum(map(str.isupper, run)) / len(run)
    return not run.isupper() and capitals > (0.2 if any(map(str.isdigit, run)) else 0.3)


def _rows(text: str) -> Iterator[_KeyRow]:
    marker, body, filler = re.compile(_MARKER), re.compile(_BODY), re.compile(_FILLER)
    for row in re.finditer(rf"(?:\\n)?+({_ROW})", text):
        start, end = row.span(1)
        if marker.search(text, start, end):
            yield from _marked(text, start, end)
        elif filler.fullmatch(text, start, end) and not row[1].rstrip().endswith("="):
            continue
        elif MASK not in row[1] and (payload := body.fullmatch(text, start, end)):
            yield _KeyRow("body", *payload.span(1))
        else:
            yield _KeyRow("other")


def _marked(text: str, start: int, end: int) -> Iterator[_KeyRow]:
    """A row with a marker. It holds the key too if the key's line ends were lost."""
    inside = False
    for part in re.compile(rf"{_MARKER}|[\w+/=]+|[^ -]").finditer(text, start, end):
        if part[1]:
            inside = part[1] == "BEGIN"
            yield _KeyRow("BEGIN" if inside else "END")
        elif inside and len(part[0]) > 1:
            yield _KeyRow("body", *part.span())
        else:
            inside = False
