"""The definitions in a file, told from indentation, so that it needs no parser and fits any language."""

import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from reviewdesk.core.outline import has_body, indent_of, opens_definition, says_nothing

_CONTAINER = r"[^(=]*\b(?:class|struct|enum|interface|trait|impl|module|object|namespace)\b"
_ASSIGNED = r"[\w$ <>\[\]*.]{0,80}?(\w+) *(?::[^=]{1,80})?[:+]?=(?!=)"
_LONGEST_STRING = 200  # Lines. A quote mark that is not closed by then opened no string.


class Symbol:
    def __init__(self, header: str, start: int, indent: int, parent: "Symbol | None") -> None:
        self.name: str = f"{parent.name}.{_name_in(header)}" if parent else _name_in(header)
        self.start, self.stop, self.indent = start, start + 1, indent
        self.outermost: Symbol = parent.outermost if parent else self
        own = None if re.match(_CONTAINER, header) else self
        # A closure depends on the function around it, but a method not on its whole class.
        self.function: Symbol | None = (parent and parent.function) or own


class Symbols:
    def __init__(self, lines: Sequence[str], sections: Mapping[int, str] = {}) -> None:
        """For hunks, `sections` has each one's first index and the definition that git names above it."""
        self._lines = lines
        self._owners: list[Symbol | None] = [None] * len(lines)
        self._digests: dict[Symbol, int] = {}
        for symbol in list(_definitions(lines, sections)):
            self._owners[symbol.start : symbol.stop] = [symbol] * (symbol.stop - symbol.start)

    def at(self, index: int) -> Symbol | None:
        return self._owners[index] if index < len(self._owners) else None

    def name_at(self, index: int) -> str:
        return symbol.name if (symbol := self.at(index)) else ""

    def body_digest(self, index: int, code: str) -> str:
        """Of the function around some code, and of what is assigned to its names outside any function."""
        symbol = self.at(index)
        function = symbol and symbol.function
        if function and function not in self._digests:
            start = function.start
            while start and self._lines[start - 1].lstrip().startswith(("@", "[", "#[")):
                start -= 1
            self._digests[function] = _digest(self._lines[start : function.stop])
        names = sorted(self._assignments.keys() & re.findall(r"\w+", code))
        parts = (self._digests[function] if function else 0, *(self._assignments[name] for name in names))
        return f"{_digest(map(str, parts)):08x}"

    @cached_property
    def names(self) -> set[str]:
        return {symbol.name for symbol in set(self._owners) if symbol}

    @cached_property
    def _assignments(self) -> dict[str, int]:
        digests: dict[str, int] = {}
        for line, symbol in zip(self._lines, self._owners, strict=True):
            if (
                "=" in line
                and not (symbol and symbol.function)
                and (found := re.match(_ASSIGNED, line.strip()))
            ):
                digests[found[1]] = _digest([line], digests.get(found[1], 0))
        return digests


def _definitions(lines: Sequence[str], sections: Mapping[int, str]) -> Iterator[Symbol]:
    """Outer ones first. Each one's end is known only when all have come."""
    inside: list[Symbol] = []
    quoted_until = 0
    for at, line in enumerate(lines):
        if at in sections:
            inside = [Symbol(sections[at], at, 0, None)] if opens_definition(sections[at]) else []
            yield from inside
        text, indent = line.strip(), indent_of(line)
        if at >= quoted_until and not says_nothing(text):
            inside = [symbol for symbol in inside if symbol.indent < indent]
            if has_body(lines, at) and opens_definition(text):
                inside.append(Symbol(text[:200], at, indent, inside[-1] if inside else None))
                yield inside[-1]
        for symbol in inside if text else ():
            if at < quoted_until or indent + text.startswith(("}", ")")) > symbol.indent:
                symbol.stop = at + 1
        if at >= quoted_until:
            quoted_until = _end_of_string(lines, at)


def _end_of_string(lines: Sequence[str], at: int) -> int:
    """The lines of a long string may stand at the margin without ending their function."""
    for mark in ('"""', "'''", "`"):
        if lines[at].count(mark) % 2 and not says_nothing(lines[at].strip()):
            later = range(at + 1, min(at + _LONGEST_STRING, len(lines)))
            return next((end + 1 for end in later if mark in lines[end]), 0)
    return 0


def _name_in(header: str) -> str:
    """Without modifiers and parameters, which change while the function stays the same one."""
    if method := re.match(r"func *\((?:\w+ +)?\*?(\w+)[^)]*\) *(\w+)", header):
        return f"{method[1]}.{method[2]}"
    if test := re.match(r"""([\w.]+)\( *["'`]([^"'`]*)""", header):
        return f"{test[1]} {test[2]}".replace(".", " ")
    head = re.split(
        r"[(={]|:(?: |$)| (?:extends|implements|<) ",
        re.sub(r"pub\(\w+\)|<\S(?:[^<>]|<[^<>]*>)*>", "", header),
    )[0]
    return str(next(reversed(re.findall(r"[\w$:~]+", head)), "function"))


def _digest(lines: Iterable[str], start: int = 0) -> int:
    return zlib.crc32("".join("".join(lines).split()).encode(errors="replace"), start)
