"""Secrets in a column: of a CSV file, of a Markdown table or of SQL's INSERT."""

import re
from collections.abc import Iterator, Sequence

from reviewdesk.secrets.names import Name, strength_of
from reviewdesk.secrets.values import KEYWORD, Value

_INSERT = r"\(([\w\s,`\"\[\]]{1,2000}+)\)\s*+(?i:values)"
_ROW = r"\s*+,?\s*+\(((?:'[^']{0,4000}+'|\([^()]{0,200}+\)|[^()']){1,4000}+)\)"
_TABLE = r"(?m)^(.*+)\n[ \t]*+\|?[ :]*+-++[ :]*+\|[-|: \r]*+$((?:\n[^\n|]*+\|.*+)++)"


def find_cells(path: str, text: str) -> Iterator[Value]:
    is_table = path.lower().endswith((".csv", ".tsv", ".psv"))
    if is_table and (header := re.search(r"(?m)^(?!#).*[,;\t|].*", text)):
        separator = max(",;\t|", key=header[0].count)
        if names := _names(text, *header.span(), separator):
            for row in re.compile(r'(?:"[^"]{0,4000}+"|[^\r\n])++').finditer(text, header.end()):
                yield from _values(text, *row.span(), separator, names)
    if "-|" in text or "- |" in text or "-:|" in text:
        for table in re.finditer(_TABLE, text):
            if names := _names(text, *table.span(1), "|"):
                for row in re.compile(r".+").finditer(text, *table.span(2)):
                    yield from _values(text, *row.span(), "|", names)
    if "INSERT" in text or "insert" in text:
        for insert in re.finditer(_INSERT, text):
            names, end = _names(text, *insert.span(1), ","), insert.end()
            while names and (values := re.compile(_ROW).match(text, end)):
                end = values.end()
                cells = _values(text, *values.span(1), ",", names)
                yield from (cell for cell in cells if text[cell.start - 1] in "'\"")


def _names(text: str, start: int, end: int, separator: str) -> Sequence[Name | None]:
    names: list[Name | None] = []
    for first, last in _cells(text, start, end, separator):
        words, strength = strength_of(text[first:last][:100].strip("*[]\ufeff"))
        names.append(Name(first, last, words, strength, "") if strength else None)
    return names if any(names) else ()


def _values(text: str, start: int, end: int, separator: str, names: Sequence[Name | None]) -> Iterator[Value]:
    for name, (first, last) in zip(names, _cells(text, start, end, separator), strict=False):
        if name and not re.fullmatch(rf"{KEYWORD}|\d{{0,3}}", text[first:last]):
            yield Value(first, last, name, is_direct=separator != "|")


def _cells(text: str, start: int, end: int, separator: str) -> Iterator[tuple[int, int]]:
    """Their spans, without quotes. The csv module gives no positions."""
    quoted = "|".join(rf"{quote}((?:[^{quote}]|{quote}{quote})*+){quote}" for quote in "\"'`")
    plain = rf"((?:[ \r\n]*+(?:\([^()]{{0,200}}+\)|[^{separator} \r\n]))*+)"
    cell = re.compile(rf"[ \r\n]*+(?:{quoted}|{plain})[ \r\n]*+(?:[{separator}]|\Z)")
    while start < end and (match := cell.match(text, start, end)):
        yield match.span(match.lastindex or 0)
        start = match.end()
