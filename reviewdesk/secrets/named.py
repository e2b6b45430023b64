"""Values that are secret because of the name that they are given.

The hard part is to leave code alone. `password = form.password` and `password: str` hide nothing, and a
suggestion that holds a mask can never be applied.
"""

import re
from collections.abc import Iterator

from reviewdesk.secrets.literals import literals_of
from reviewdesk.secrets.names import NameStrength, SecretName, find_names
from reviewdesk.secrets.neighbours import NamedSection, kubernetes_data, siblings_of
from reviewdesk.secrets.secret import POSSIBLE, Secret
from reviewdesk.secrets.syntax import LexedCode, TextKind, text_kind
from reviewdesk.secrets.unquoted import unquoted_of
from reviewdesk.secrets.values import NamedValue, as_secret

_DEEPEST = 3  # Sections within sections.


def find_named(path: str, text: str, lowered: str) -> Iterator[Secret]:
    syntax = text_kind(path)
    program = LexedCode(path, text) if syntax == TextKind.CODE else None
    for value in _values(text, lowered, syntax):
        secret = as_secret(text, value, in_settings=syntax in (TextKind.SETTINGS, TextKind.SCRIPT))
        if secret is None:
            continue
        # A quote opens a string, unless an earlier one on its line may have done so.
        in_doubt = value.is_bare or re.search("[\"'`]", value.name.before)
        is_literal = program.is_literal(value.start, value.end) if program and in_doubt else True
        if is_literal is None and value.is_bare:
            if not re.search("[;{}]", text[value.start : value.end]):  # As minified code has.
                yield secret._replace(confidence=POSSIBLE)
        elif is_literal is not False:
            yield secret


def _values(text: str, lowered: str, syntax: TextKind) -> Iterator[NamedValue]:
    names = find_names(text, lowered, in_settings=syntax in (TextKind.SETTINGS, TextKind.SCRIPT))
    open_until: list[int] = []
    for name in sorted([*names, *kubernetes_data(text)]):
        for holder in (name, *siblings_of(text, name)):
            yield from _given_to(text, holder, syntax)
        # Without a limit, a section that never ends would be read once for each name in it.
        open_until = [end for end in open_until if end > name.start]
        if name.strength > NameStrength.RANDOM and len(open_until) < _DEEPEST:
            section = NamedSection(text, name, syntax)
            for entry in section.entries():
                yield from _in_section(text, entry, syntax)
            open_until.append(section.end)


def _in_section(text: str, entry: SecretName | NamedValue, syntax: TextKind) -> Iterator[NamedValue]:
    if isinstance(entry, NamedValue):
        yield entry
    else:
        yield from _given_to(text, entry, syntax)
        if re.compile(r"""["']?: *[|>]?[-+]?\r?\n""").match(text, entry.end):  # Its value is below it.
            yield from (
                row for row in NamedSection(text, entry, syntax).entries() if isinstance(row, NamedValue)
            )


def _given_to(text: str, name: SecretName, syntax: TextKind) -> Iterator[NamedValue]:
    yield from literals_of(text, name)
    yield from unquoted_of(text, name, syntax)
