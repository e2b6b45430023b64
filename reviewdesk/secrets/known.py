"""Secrets that were found in one place, and so are secret wherever they are repeated."""

import re
from collections.abc import Iterable, Iterator

from reviewdesk.secrets.secret import POSSIBLE, Secret, looks_mixed

_SHORTEST = 6


class KnownSecrets:
    def __init__(self, values: Iterable[tuple[str, int]]) -> None:
        """Takes each value with the confidence in it."""
        self._is_distinctive: dict[str, bool] = {}
        self._lengths: dict[str, set[int]] = {}  # By their first characters.
        for value, confidence in values:
            if len(value) >= _SHORTEST:
                is_distinctive = confidence > POSSIBLE or looks_mixed(value)
                self._is_distinctive[value] = is_distinctive or self._is_distinctive.get(value, False)
                self._lengths.setdefault(value[:_SHORTEST], set()).add(len(value))

    def find(self, text: str) -> Iterator[Secret]:
        """A plain word, such as "postgres", is found only in quotes."""
        if not self._lengths:
            return
        firsts = re.escape("".join(sorted({opening[0] for opening in self._lengths})))
        for word in re.finditer(rf"[{firsts}](?:(?<![A-Za-z0-9].)|(?<=\\n.)|(?<=-p.))", text):
            start = word.start()
            for length in self._lengths.get(text[start : start + _SHORTEST], ()):
                value, after = text[start : start + length], text[start + length : start + length + 1]
                if value in self._is_distinctive and not (after.isalnum() and value[-1].isalpha()):
                    is_quoted = after in ('"', "'", "`") and text[start - 1 : start] == after
                    if is_quoted or self._is_distinctive[value]:
                        yield Secret(start, start + len(value), "secret", "secret", POSSIBLE)
