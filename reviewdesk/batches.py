"""Taking a long series a little at a time."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def batches_by_size(items: Iterable[T], most: int, size: Callable[[T], int]) -> Iterator[list[T]]:
    """Neighbours whose sizes add up to `most` at most. An item that is larger comes alone."""
    group: list[T] = []
    filled = 0
    for item in items:
        needed = size(item)
        if group and filled + needed > most:
            yield group
            group, filled = [], 0
        group.append(item)
        filled += needed
    if group:
        yield group
