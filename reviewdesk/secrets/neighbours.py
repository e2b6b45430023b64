"""Values whose name stands apart from them: in a sibling field, above a section or atop a column."""

import re
from collections.abc import Iterator

from reviewdesk.secrets.literals import LITERAL
from reviewdesk.secrets.names import Name, Strength, name_at, snake_case, strength_of
from reviewdesk.secrets.syntax import Syntax
from reviewdesk.secrets.unquoted import value_at
from reviewdesk.secrets.values import Value

_VALUE_KEY = r"(?i:(?:parameter|param|default|string|current)?[_-]?value|default|val|string(?=>))"
_HOLDER = r"""(?i:name|key|id|variable|field|<input type)["']?(?: *+(?:=>|[:=>])\s*+|\s+(?=["']))["']?$"""
# What may lie between a name and its sibling: other fields, but not the end of their record.
_FIELDS = (
    r"""(?:"[^\n"]{0,200}+"|'[^\n']{0,200}+'|\([^()]{0,80}+\)|\n(?![ \t]*(?:- |\r?\n))"""
    r"""|(?!/>|>\s*+<(?i:input|button)|\b(?i:name|key)["']? *+[:=])[^\n"'()\]};]){0,200}?"""
)
_SIBLING_AFTER = rf"""["']?{_FIELDS}["']?(?<![\w.-])(?<! :)({_VALUE_KEY})(?=["']? *+[:=>])"""
_SIBLING_BEFORE = (
    rf"""(?<![\w.-])({_VALUE_KEY})["']? *+[:=] *+(?:"[^\n"]*+"|'[^\n']*+'|\S++),?\s++["']?\w*{_HOLDER}"""
)
_ANNOTATION = r"(?:: ?[\w\[\]<>, .]{1,40})?"
_BLOCK = r"""[|>][-+\d]{0,2}|<<[-~]?["']?\w+["']?"""  # YAML's, or a here-document.
_OPENING = (
    rf"""["']?(?:(?P<header>\]+)|{_ANNOTATION} *[:=]>? *(?P<block>{_BLOCK})?|>)[ \t]*(?:#[^\n]*)?\r?(?=\n)"""
    rf"""|["']?{_ANNOTATION} *(?::?=>?|:)? *(?:[\w\[\]]{{0,20}}\{{|\[|(?:dict|array)\()(?P<inline>)"""
)
_KUBERNETES_SECRET = "kubernetes_secret"
_ENTRY = r"""[ \t]*+(?:- +)?["'<]?([\w.@-]++)(?=["']? *[:=](?:[\s>]|(?<==)|["'])|>)"""


def siblings_of(text: str, name: Name) -> Iterator[Name]:
    """The `value` of `name: PASSWORD`, or the `default` of `option("--password")`, as a name of its own."""
    is_held = re.search(_HOLDER, name.before)
    if not (is_held or re.search(r"""\(["']-*$""", name.before)):
        return
    if after := re.compile(_SIBLING_AFTER).match(text, name.end):
        yield name_at(text, *after.span(1), name.words, name.strength)
    elif is_held and (
        before := re.compile(_SIBLING_BEFORE).search(text, max(0, name.start - 300), name.start)
    ):
        yield name_at(text, *before.span(1), name.words, name.strength)


class Section:
    """What a name opens: the deeper lines below it, its brackets, or the lines under its header."""

    def __init__(self, text: str, name: Name, syntax: Syntax) -> None:
        self._text, self._name, self._syntax = text, name, syntax
        self.end = name.end

    def entries(self) -> Iterator[Name | Value]:
        text, name = self._text, self._name
        if not (opening := re.compile(_OPENING).match(text, name.end)):
            return
        if opening["inline"] is not None:
            yield from self._bracketed(opening.end())
        elif opening["header"]:
            if name.is_plural and re.fullmatch(r"[ \t]*\[+", name.before):
                for row in self._rows(opening.end(), r"(?![ \t]*\[)"):
                    yield from self._entry(row.start(1))
        elif opening["block"] or re.fullmatch(r"[\W\d]*", name.before):
            yield from self._indented(opening)

    def _indented(self, opening: re.Match[str]) -> Iterator[Name | Value]:
        name, block = self._name, opening["block"] or ""
        if block.startswith("<"):
            inside = rf"""(?![ \t]*{block.strip("<-~'" + '"')}\b)"""
        else:
            depth = len(re.split(r"[^ \t+-]", name.before)[0])
            inside = rf"(?=[-+ \t][ \t]{{{depth}}}|[ \t]{{{depth}}}- |[ \t]*\r?\n)"
        level = None
        for row in self._rows(opening.end(), inside):
            start, indent = row.start(1), len(row[0].lstrip("\r")) - len(row[1])
            level = level or indent
            if block:
                yield Value(start, start + len(row[1].rstrip()), name, is_bare=True)
            elif indent == level and not row[1].startswith("#"):
                yield from self._entry(start) if re.match(_ENTRY, row[1]) else self._item(start, row[1])

    def _rows(self, position: int, inside: str) -> Iterator[re.Match[str]]:
        rows = re.compile(rf"\r?\n{inside}(?:[-+](?=  ))?[ \t]*+([^\r\n]*+)")
        while row := rows.match(self._text, position):
            self.end = position = row.end()
            if row[1]:
                yield row

    def _bracketed(self, position: int) -> Iterator[Name | Value]:
        text, depth = self._text, 0
        parts = re.compile(rf"""["']?\w[\w.@-]*+["']? *+(?:=>|[:=])(?P<key>)|{LITERAL}|\w+|[\[\](){{}}]""")
        for part in parts.finditer(text, position, position + 20_000):
            self.end = part.end()
            depth += (part[0] in ("(", "[", "{")) - (part[0] in (")", "]", "}"))
            if depth < 0:
                return
            if depth == 0 and part["key"] is not None:
                yield from self._entry(part.start())
            elif depth == 0 and part.lastindex and text[position - 1] == "[" and self._is_list:
                yield Value(*part.span(part.lastindex), self._name)

    @property
    def _lists_secrets(self) -> bool:
        """A list of `secrets` has their names, and one of `tokens` is a parser's."""
        return (
            self._name.is_plural
            and re.search(r"pass|pw|keys|(?:api|auth|access)_", self._name.words) is not None
        )

    @property
    def _is_list(self) -> bool:
        """Without "=", the bracket is an index."""
        is_given = self._text[self._name.end] != "["
        return is_given and (self._lists_secrets or self._name.strength == Strength.ANY)

    def _entry(self, position: int) -> Iterator[Name]:
        text, name = self._text, self._name
        if not (entry := re.compile(_ENTRY).match(text, position)):
            return
        if name.words == _KUBERNETES_SECRET:
            yield name_at(text, *entry.span(1), snake_case(entry[1]), Strength.ANY)
        elif re.fullmatch(_VALUE_KEY, entry[1]):
            yield name_at(text, *entry.span(1), name.words, name.strength)
        elif self._syntax == Syntax.SETTINGS or self._lists_secrets or name.words.endswith("secrets"):
            words, strength = strength_of(f"{name.words}.{entry[1]}")
            if strength:
                yield name_at(text, *entry.span(1), words, strength)

    def _item(self, start: int, row: str) -> Iterator[Value]:
        """A list's item, or a value on the line below its name."""
        item = re.match(rf"(?P<dash>- +)?(?:{LITERAL}|(\S++))[ \t]*(?:#|$)", row)
        if item and item.lastindex and (self._lists_secrets if item["dash"] else not self._name.is_plural):
            yield from value_at(start + item.start(item.lastindex), item[item.lastindex], self._name)


def kubernetes_data(text: str) -> Iterator[Name]:
    """Every entry of a Secret's data is one, whatever it is called."""
    kind = r"""kind["']?: *["']?Secret\b"""
    if "Secret" not in text and "stringData" not in text:
        return
    for document in re.finditer(r"(?s)(?:(?!\n---).)+|\n", text):
        key = r"\b(?:data|stringData)\b" if re.search(kind, document[0]) else r"\bstringData\b"
        for data in re.compile(key).finditer(text, *document.span()):
            yield name_at(text, *data.span(), _KUBERNETES_SECRET, Strength.ANY)
