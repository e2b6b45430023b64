"""Sharing a change out among requests, along files and hunks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from reviewdesk.sources.model.change import Change, Excerpt
from reviewdesk.sources.model.routing import Route

_OPEN_PARTS = 4  # How far back a small file looks for a gap, and so how far it can jump the queue.


class Part(NamedTuple):
    """What one request reviews."""

    excerpts: Sequence[Excerpt]
    route: Route  # That of its riskiest file.
    tokens: int


def pack(excerpts: Iterable[Excerpt], routes: Mapping[Change, Route], room: int) -> list[Part]:
    """Parts of at most `room` tokens, riskiest first. Only a single line can make one larger."""
    ordered = sorted(excerpts, key=lambda it: (-routes[it.change].risk, it.path, it.change.key, it.start))
    parts: list[Part] = []
    for piece in (piece for excerpt in _joined(ordered) for piece in _cut(excerpt, room)):
        for at in range(max(0, len(parts) - _OPEN_PARTS), len(parts)):
            if (tokens := parts[at].tokens + piece.tokens) <= room:
                parts[at] = Part([*parts[at].excerpts, piece], parts[at].route, tokens)
                break
        else:
            parts.append(Part([piece], routes[piece.change], piece.tokens))
    return parts


def _joined(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    """Undo the cuts that were made for another room."""
    joined: list[Excerpt] = []
    for excerpt in excerpts:
        if joined and joined[-1].change is excerpt.change and joined[-1].stop >= excerpt.start:
            joined[-1] = joined[-1]._replace(stop=excerpt.stop)
        else:
            joined.append(excerpt)
    return joined


def _cut(excerpt: Excerpt, room: int) -> Iterator[Excerpt]:
    change, start, stop = excerpt
    while start < stop:
        fits = change.tokens(start, stop) <= room
        piece = Excerpt(change, start, stop if fits else min(stop, change.cut(start, room)))
        if piece.span:
            yield piece
        start = piece.stop
