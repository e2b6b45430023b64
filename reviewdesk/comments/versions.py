"""The versions of files that comments are anchored to. One holds a hash of each masked line, and no text."""

from __future__ import annotations

import zlib
from array import array
from binascii import a2b_base64, b2a_base64
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from reviewdesk.comments.listing import Listing


class Versions:
    def __init__(self, load: Callable[[str], str | None] = lambda name: None) -> None:
        self._load = load
        self._packed: dict[str, str | None] = {}

    def add(self, listing: Listing) -> str:
        if not self._packed.get(listing.version):
            self._packed[listing.version] = b2a_base64(zlib.compress(listing.keys, 1), newline=False).decode()
        return listing.version

    def include(self, packed: dict[str, str]) -> None:
        self._packed |= packed

    def keys(self, name: str | None) -> Sequence[int] | None:
        """None if it is lost."""
        try:
            return array("q", zlib.decompress(a2b_base64(self.packed([name]).get(name or "", ""))))
        except (ValueError, zlib.error):
            return None

    def packed(self, names: Iterable[str | None]) -> dict[str, str]:
        """As they are stored."""
        wanted = set(filter(None, names))
        self._packed |= {name: self._load(name) for name in wanted - self._packed.keys()}
        return {name: text for name in sorted(wanted) if (text := self._packed[name])}
