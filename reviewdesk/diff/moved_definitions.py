"""Whole functions and classes that a change moves without editing them. A model need not read those.

In doubt, a definition has not moved: reading it again costs only tokens.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from reviewdesk.diff.hunks import FileDiff, Hunk, Line, Side, first_lines
from reviewdesk.diff.symbols import Symbol, block_end, has_body, indent_of, is_filler, opens_definition

_MOST_LINES = 200_000  # Of a whole change.
_LONGEST_HEAD = 40  # Lines of decorators.
_RETURN_TYPE = r"(?!(?:end|pass|import|from)\b)[\w *&<>,:]*[\w*&>]"  # On a line of its own, as in C.


class MovedDefinition(NamedTuple):
    """One end of a move."""

    name: str
    side: Side  # "old" where it left, and "new" where it arrived.
    lines: range  # Their numbers, with its decorators.
    opening: int  # The number of the line that names it.
    other_path: str


class _Definition(NamedTuple):
    path: str
    name: str
    lines: range
    opening: int
    text: str


def moved_definitions(files: Sequence[FileDiff]) -> dict[str, list[MovedDefinition]]:
    """By path. What stands inside a function never counts, since its place there can be the bug."""
    paths = [file.path for file in files]
    if len(set(paths)) < len(paths) or sum(file.added + file.removed for file in files) > _MOST_LINES:
        return {}  # In a mailed series, a path and a number do not name one line.
    left: dict[str, deque[_Definition]] = {}
    for definition in _changed_definitions(files, "old"):
        left.setdefault(definition.text, deque()).append(definition)
    moved: dict[str, list[MovedDefinition]] = {}
    taken: set[tuple[str, Side, int]] = set()  # The methods of a class that moved have moved with it.
    for new in _changed_definitions(files, "new") if left else ():
        same = left.get(new.text, deque())
        while same and (same[0].path, "old", same[0].opening) in taken:
            same.popleft()
        if not same or (new.path, "new", new.opening) in taken:
            continue
        old = same.popleft()
        ends: tuple[tuple[Side, _Definition, str], ...] = (("old", old, new.path), ("new", new, old.path))
        for side, end, other_path in ends:
            moved.setdefault(end.path, []).append(
                MovedDefinition(end.name, side, end.lines, end.opening, other_path)
            )
            taken.update((end.path, side, number) for number in end.lines)
    return moved


def without_moved(hunks: Iterable[Hunk], moved: Sequence[MovedDefinition]) -> Iterator[Hunk]:
    """The hunks, cut where the definitions were. Of each, only the line that names it is left."""
    if not moved:
        yield from hunks
        return
    hidden = {(each.side, number) for each in moved for number in each.lines if number != each.opening}
    for hunk in hunks:
        yield from _cut(hunk, hidden)


def _cut(hunk: Hunk, hidden: set[tuple[Side, int]]) -> Iterator[Hunk]:
    def is_hidden(line: Line) -> bool:
        return (
            ("new", line.new) in hidden
            if line.sign == "+"
            else line.sign == "-" and ("old", line.old) in hidden
        )

    (old, new), section = first_lines(hunk), hunk.section
    for skipped, group in groupby(hunk.lines(), is_hidden):
        lines = list(group)
        added, removed = (sum(line.sign == sign for line in lines) for sign in "+-")
        olds, news = len(lines) - added, len(lines) - removed
        if not skipped and any(line.text.strip() for line in lines):
            body = "".join(f"{line.sign}{line.text}\n" for line in lines).encode()
            starts = old - (not olds), new - (not news)  # As `first_lines` expects of an empty side.
            yield Hunk(body, 0, len(body), starts[0], olds, starts[1], news, added, removed, section)
            section = ""
        old, new = old + olds, new + news


def _changed_definitions(files: Iterable[FileDiff], side: Side) -> Iterator[_Definition]:
    """Outer ones first."""
    for file in files:
        for hunk in file.hunks:
            # Without unchanged lines around it, a hunk does not show where a definition ends.
            shows_ends = hunk.new_count > hunk.added or file.status in ("added", "deleted")
            if shows_ends and (hunk.added if side == "new" else hunk.removed):
                yield from _in_hunk(file.path, hunk, side)


def _in_hunk(path: str, hunk: Hunk, side: Side) -> Iterator[_Definition]:
    lines = [Line(" ", None, None, hunk.section), *(line for line in hunk.lines() if line.number(side))]
    texts = [line.text for line in lines]
    before = first_lines(hunk)[side == "new"] - 1  # A line's number is this and its index.
    around: list[tuple[int, Symbol | None]] = []  # Each enclosing line's indentation, and its class if any.
    for at, line in enumerate(lines):
        if is_filler(text := line.text.strip()):
            continue
        indent = indent_of(line.text)
        while around and around[-1][0] >= indent:
            around.pop()
        outer_indent, outer = around[-1] if around else (0, None)
        opens = (outer or not indent) and opens_definition(text) and has_body(texts, at)
        symbol = Symbol(text[:200], at, indent, outer) if opens else None
        around.append((indent, symbol if symbol and not symbol.function else None))
        if symbol and line.sign != " " and (span := _extent(lines, texts, at, indent - outer_indent)):
            # A change of line ends is an edit.
            whole = "\n".join(each.text + each.end[:-1] for each in lines[span.start : span.stop])
            yield _Definition(
                path, symbol.name, range(before + span.start, before + span.stop), before + at, whole
            )


def _extent(lines: Sequence[Line], texts: Sequence[str], at: int, depth: int) -> range | None:
    """Its indexes, if it is surely a whole definition. `depth` is how far it is indented in its class."""
    start, stop, indent = _start(texts, at), block_end(texts, at), indent_of(texts[at])
    while not (last := texts[stop - 1].strip()) or (last[0] == "#" and indent_of(texts[stop - 1]) <= indent):
        stop -= 1  # A comment on what follows.
    following = next((texts[later] for later in range(stop, len(texts)) if texts[later].strip()), None)
    whole = "\n".join(texts[start:stop])
    steps = (indent_of(text) - indent for text in texts[at:stop] if text.strip())
    margin = [text.partition(" #")[0].rstrip() for text in texts[at:stop] if indent_of(text) == indent]
    doubts = (
        # Unless a colon opens it, a line must close it. A label, a `rescue` or a long string does not.
        indent_of(texts[stop - 1]) > indent and not any(text.endswith(":") for text in margin),
        lines[stop - 1].sign == " " if following is None else indent_of(following) > indent,  # It goes on.
        any(whole.count(mark) % 2 for mark in ('"""', "'''", "`")),  # It ends inside a string.
        texts[start - 1].lstrip().startswith(")"),  # A decorator that begins above the hunk.
        texts[at].count("(") > texts[at].count(")") and texts[at].endswith("{"),  # A call with a callback.
        depth > min(filter(None, steps), default=0),  # Its function opens above the hunk.
    )
    return None if any(doubts) else range(start, stop)


def _start(texts: Sequence[str], at: int) -> int:
    """Its decorators, however many lines they take, and its return type are part of a definition."""
    start, indent = at, indent_of(texts[at])
    for above in range(at - 1, max(at - _LONGEST_HEAD, 0), -1):
        text = texts[above].strip()
        if not text or indent_of(texts[above]) < indent:
            break
        if indent_of(texts[above]) > indent:
            continue
        if text.startswith(("@", "[", "#[")) or (above == start - 1 and re.fullmatch(_RETURN_TYPE, text)):
            start = above
        elif not text.startswith((")", "#", "//")):
            break
    return start
