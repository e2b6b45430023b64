"""Files as people save them."""

import re
from json import detect_encoding
from typing import NamedTuple

# What source code is saved in, the most usual first. All of them keep ASCII as it is.
_ENCODINGS = (
    *("cp1252", "latin_1", "cp932", "gb18030", "cp1251", "cp949", "euc_jp", "big5", "cp1250", "iso8859_2"),
    *("iso8859_15", "koi8_r", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258", "cp874"),
)
_SAMPLE_LINES = 500


class Guess(NamedTuple):
    encoding: str
    sure: bool


def decode(data: bytes) -> str:
    """Text from UTF-8 with or without a byte-order mark, or from the UTF-16 that PowerShell writes."""
    return data.decode(detect_encoding(data), errors="replace")


def source_text(data: bytes, encoding: str | None = None) -> str | None:
    """The text that a diff shows for these bytes, or None if they are binary."""
    if b"\0" in data[:8000]:
        return _wide_text(data)
    if is_utf8(data):
        return data.decode()
    return recoded(data, encoding or guess_encoding(data).encoding).decode()


def is_utf8(data: bytes) -> bool:
    return data.isascii() or data.decode(errors="ignore").encode() == data


def guess_encoding(data: bytes) -> Guess:
    """For the lines that are not UTF-8. Among pages of ASCII the library would overlook them."""
    from charset_normalizer import from_bytes

    lines = data.split(b"\n")
    others = [line for line in lines[2:] if not is_utf8(line)][:_SAMPLE_LINES]
    # The first two lines may declare the encoding.
    matches = from_bytes(b"\n".join([*lines[:2], *others]), cp_isolation=list(_ENCODINGS))
    if (best := matches.best()) is None:
        return Guess("utf-8", sure=False)
    tied = {name for match in matches if not best < match for name in match.could_be_from_charset}
    return Guess(next((name for name in _ENCODINGS if name in tied), best.encoding), len(matches) == 1)


def recoded(data: bytes, encoding: str) -> bytes:
    """As UTF-8. Lines that are UTF-8 already stay, so that one stray byte does not garble the rest."""
    lines = data.split(b"\n")
    return b"\n".join(line if is_utf8(line) else line.decode(encoding, "replace").encode() for line in lines)


def _wide_text(data: bytes) -> str | None:
    """UTF-16 and UTF-32 are full of NUL bytes. So are binary files, which decode to control characters."""
    encoding = detect_encoding(data)
    start = data[:8000].decode(encoding, errors="replace")
    has_mark = encoding in ("utf-16", "utf-32")
    flaws = len(re.findall("[\0-\x08\ufffd]", start))
    if encoding.startswith("utf-8") or flaws > has_mark + len(start) // 100:
        return None
    return decode(data) if has_mark or " " in start or "\n" in start else None
