"""The names that a file's change touches, and how it touches each."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cache
from itertools import islice
from typing import NamedTuple

from reviewdesk.diff.hunks import FileDiff, Side, each_line, first_lines
from reviewdesk.diff.repo import MATCH_WIDTH
from reviewdesk.diff.symbols import Symbols, indent_of
from reviewdesk.search.names import NAME, Role, code_of, names_in

STATEMENT_LINES = 14  # The most that a call or a signature is followed for.
_MAX_EDITS = 3000  # Changed lines of one file that are read.
_MAX_LINES = 200_000
_CONSTRUCTORS = ("__init__", "__new__", "constructor", "initialize", "__construct", "init", "__call__")
_RECEIVER = re.compile(r"\s*(?:&?(?:'\w+ )?(?:mut )?self|cls|void\s*$|[*/]\s*$)(?!\w|\.)")
_OPENS_BODY = re.compile(r"(?:\)[^(,]*|=>|->|else|try|do)\s*\{$|[;:]$")


class Touch(Enum):
    REMOVED = auto()  # Its definition is gone from this file, or has another name.
    SIGNATURE = auto()  # A function has other parameters, or another type.
    BODY = auto()
    VALUE = auto()  # The definition of a constant, a field or a type changed.
    ADDED = auto()
    ARGUMENTS = auto()  # It is called with another number of arguments than before.
    CALLED = auto()
    DROPPED = auto()  # Removed lines use it, and no added line does.
    USED = auto()


class ChangedSymbol(NamedTuple):
    name: str
    touch: Touch
    lines: tuple[int, ...]  # On the new side. A removed line counts as the one that follows it.
    arities: frozenset[int] = frozenset()  # Of the new signatures or calls.


class _Sighting(NamedTuple):
    role: Role
    line: int
    shape: str = ""  # A signature or a call, without spacing.
    arity: int | None = None
    continued: bool = False  # The name itself stands on an earlier line.


def changed_symbols(file: FileDiff, new_lines: Sequence[str]) -> list[ChangedSymbol]:
    """`new_lines` is the whole file after the change. If it is empty, the hunks alone are read."""
    edits = list(islice(_edits(file), _MAX_EDITS))
    old_lines, new_lines = _side(file, "old", new_lines), _side(file, "new", new_lines)
    old = _sightings(old_lines, [(number, at) for sign, number, at in edits if sign == "-"])
    new = _sightings(new_lines, [(number, at) for sign, number, at in edits if sign == "+"])
    found = []
    for name in {**old, **new}:
        before, after = old.get(name, []), new.get(name, [])
        touch = _touch(before, after)
        is_definition = touch not in (Touch.ARGUMENTS, Touch.CALLED, Touch.DROPPED, Touch.USED)
        seen = [it for it in (*before, *after) if it.role.defines == is_definition]
        arities = {it.arity for it in after if it.role.defines == is_definition and it.arity is not None}
        found.append(ChangedSymbol(name, touch, tuple({it.line: 0 for it in seen}), frozenset(arities)))
    known = {it.name for it in found if it.touch in (Touch.SIGNATURE, Touch.ADDED)}
    found += (it for it in _changed_bodies(new_lines, edits) if it.name not in known)
    return list(_constructors_as_classes(found, new_lines))


def statement_end(lines: Sequence[str], start: int) -> int:
    """The index just past the line that closes the brackets which `lines[start]` opens."""
    depth = 0
    for at in range(start, min(start + STATEMENT_LINES, len(lines))):
        code = code_of(lines[at][:MATCH_WIDTH])
        depth += code.count("(") - code.count(")")
        if depth <= 0:
            return at + 1
    return min(start + STATEMENT_LINES // 2, len(lines))


def arity(name: str, code: str) -> int | None:
    """How many arguments follow the name, without `self`. None if their bracket does not close."""
    if not (opening := re.search(rf"(?<!\w){re.escape(name)}\b[^(){{}};,]{{0,60}}\(", code)):
        return None
    depth, arguments = 1, [""]
    for piece in re.findall(r"<[\w ,.?&*:\[\]']*>|[^][(){},<]+|.", code[opening.end() :]):
        depth += (piece in "([{") - (piece in ")]}")
        if not depth:
            return sum(bool(it.strip()) and not _RECEIVER.match(it) for it in arguments)
        if piece == "," and depth == 1:
            arguments.append("")
        else:
            arguments[-1] += piece
    return None


def _edits(file: FileDiff) -> Iterator[tuple[str, int, int]]:
    """Each changed line's sign, its number on its own side, and where it stands on the new side."""
    for hunk in file.hunks:
        following = first_lines(hunk)[1]
        for line in each_line([hunk]):
            if line.sign != " " and len(line.text) <= MATCH_WIDTH:
                yield line.sign, line.new or line.old or 0, following
            following += line.sign != "-"


def _side(file: FileDiff, side: Side, new_lines: Sequence[str]) -> list[str]:
    """The hunks' lines, and between them those of the new file. What is not known stays blank."""
    lines: list[str] = []
    shift = 0  # From a number on this side to the same line's on the new one.
    for hunk in file.hunks:
        old_start, new_start = first_lines(hunk)
        if (start := old_start if side == "old" else new_start) > _MAX_LINES:
            break
        lines += new_lines[len(lines) + shift : start - 1 + shift]
        lines += [""] * (start - 1 - len(lines))
        lines += (line.text for line in each_line([hunk]) if line.number(side))
        shift = new_start + hunk.new_count - 1 - len(lines)
    return [*lines, *new_lines[len(lines) + shift :]]


def _sightings(lines: Sequence[str], edits: Sequence[tuple[int, int]]) -> dict[str, list[_Sighting]]:
    code = cache(lambda at: code_of(lines[at][:MATCH_WIDTH]))
    statement = cache(lambda at: " ".join(map(code, range(at, statement_end(lines, at)))))
    found: dict[str, list[_Sighting]] = {}
    for number, place in edits:
        if not 0 < number <= len(lines):
            continue
        named = [(number - 1, name, role) for name, role in names_in(lines[number - 1])]
        # An argument on a line of its own changes the call that opens above it.
        for at in range(number - 2, max(number - STATEMENT_LINES, 0) - 1, -1):
            if _OPENS_BODY.search(code(at)):
                break
            if code(at).count("(") > code(at).count(")") and statement_end(lines, at) >= number:
                opened = (it for it in names_in(lines[at]) if it[1] in (Role.CALL, Role.FUNCTION))
                named += ((at, name, role) for name, role in opened)
        for at, name, role in named:
            if role is Role.VALUE and indent_of(lines[at]) and name.islower():
                role = Role.MENTION  # Most likely a local variable.
            if role >= Role.CALL:
                shape = "".join(statement(at).split())
                sighting = _Sighting(role, place, shape, arity(name, statement(at)), at < number - 1)
            else:
                sighting = _Sighting(role, place)
            found.setdefault(name, []).append(sighting)
    return found


def _touch(before: Sequence[_Sighting], after: Sequence[_Sighting]) -> Touch:
    was, now = ([it for it in side if it.role.defines] for side in (before, after))
    if was and not now:
        return Touch.SIGNATURE if all(it.continued for it in was) else Touch.REMOVED
    if was:
        is_same = {it.shape for it in was} == {it.shape for it in now}
        return Touch.SIGNATURE if was[0].role is Role.FUNCTION and not is_same else Touch.VALUE
    if now:
        # A parameter that is added on a line of its own removes nothing.
        return Touch.SIGNATURE if all(it.continued for it in now) else Touch.ADDED
    if not (before and after) and all(it.continued for it in (*before, *after)):
        return Touch.ARGUMENTS
    old_calls, new_calls = ({it.arity for it in side if it.role is Role.CALL} for side in (before, after))
    if new_calls:
        return Touch.ARGUMENTS if old_calls and not new_calls <= old_calls else Touch.CALLED
    return Touch.USED if after else Touch.DROPPED


def _changed_bodies(lines: Sequence[str], edits: Sequence[tuple[str, int, int]]) -> Iterator[ChangedSymbol]:
    symbols = Symbols(lines)
    places: dict[tuple[str, Touch], dict[int, None]] = {}
    for sign, _, place in edits:
        symbol = symbols.at(max(0, place - 1 - (sign == "-")))
        for each in dict.fromkeys((symbol, symbol.function)) if symbol else ():
            if each and NAME.fullmatch(name := re.split(r"[.:]", each.name)[-1]):
                places.setdefault((name, Touch.BODY if each.function else Touch.USED), {})[place] = None
    return (ChangedSymbol(name, touch, tuple(at)) for (name, touch), at in places.items())


def _constructors_as_classes(found: Sequence[ChangedSymbol], lines: Sequence[str]) -> Iterator[ChangedSymbol]:
    """Callers name the class."""
    for symbol in found:
        if symbol.name in _CONSTRUCTORS and symbol.touch in (Touch.SIGNATURE, Touch.BODY, Touch.ADDED):
            above = (line for line in reversed(lines[: symbol.lines[0]]) if "class " in line)
            names = (name for line in above for name, role in names_in(line) if role is Role.TYPE)
            yield symbol._replace(name=next(names, symbol.name))
        else:
            yield symbol
