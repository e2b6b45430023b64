"""Files as people save them."""

from json import detect_encoding


def decode(data: bytes) -> str:
    """Text from UTF-8 with or without a byte-order mark, or from the UTF-16 that PowerShell writes."""
    return data.decode(detect_encoding(data), errors="replace")
