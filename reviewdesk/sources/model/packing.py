"""Packing excerpts into requests: the riskiest first, related files together, implementation before tests."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from reviewdesk.diff.file_types import is_test
from reviewdesk.sources.model.excerpts import DiffExcerpt, MeasuredFile
from reviewdesk.sources.model.routing import Route

_OPEN_BATCHES = 4  # How far back a small file looks for a gap, and so how far it can jump the queue.
_TEST_AFFIX = re.compile(r"^test_|(?:_tests?|_spec|Tests?)$")


class ExcerptBatch(NamedTuple):
    """What one request reviews."""

    excerpts: Sequence[DiffExcerpt]
    route: Route  # That of its riskiest file.
    tokens: int


def pack(
    excerpts: Iterable[DiffExcerpt],
    routes: Mapping[MeasuredFile, Route],
    room: int,
    links: Iterable[tuple[str, str]] = (),
) -> list[ExcerptBatch]:
    """Batches of at most `room` tokens, riskiest first. Only a single line can make one larger.

    `links` are pairs of paths that are best read together.
    """
    ordered = sorted(excerpts, key=lambda it: (-routes[it.change].risk, it.path, it.change.key, it.start))
    batches: list[ExcerptBatch] = []
    for group in _groups(_joined(ordered), links, room):
        size = sum(it.tokens for it in group)
        for pieces in [group] if size <= room else ([it] for each in group for it in _cut(each, room)):
            size = sum(it.tokens for it in pieces)
            for at in range(max(0, len(batches) - _OPEN_BATCHES), len(batches)):
                if (tokens := batches[at].tokens + size) <= room:
                    batches[at] = ExcerptBatch([*batches[at].excerpts, *pieces], batches[at].route, tokens)
                    break
            else:
                batches.append(ExcerptBatch(pieces, routes[pieces[0].change], size))
    return [it._replace(excerpts=sorted(it.excerpts, key=lambda one: is_test(one.path))) for it in batches]


def _groups(
    excerpts: Sequence[DiffExcerpt], links: Iterable[tuple[str, str]], room: int
) -> list[list[DiffExcerpt]]:
    """Linked files are joined while they fit one request. The order is that of each group's first excerpt."""
    leaders = {it.path: it.path for it in excerpts}
    sizes = dict.fromkeys(leaders, 0)
    for excerpt in excerpts:
        sizes[excerpt.path] += excerpt.tokens

    def leader(path: str) -> str:
        while leaders[path] != path:
            path = leaders[path]
        return path

    # A test joins its subject only when the implementation has had its turn.
    for pair in sorted([*links, *_tests_by_name(list(leaders))], key=lambda pair: any(map(is_test, pair))):
        if all(path in leaders for path in pair):
            one, other = map(leader, pair)
            if one != other and sizes[one] + sizes[other] <= room:
                leaders[other] = one
                sizes[one] += sizes[other]
    groups: dict[str, list[DiffExcerpt]] = {}
    for excerpt in excerpts:
        groups.setdefault(leader(excerpt.path), []).append(excerpt)
    return sorted(groups.values(), key=lambda group: all(is_test(it.path) for it in group))


def _tests_by_name(paths: Sequence[str]) -> Iterator[tuple[str, str]]:
    stems = {path: path.rpartition("/")[2].partition(".")[0] for path in paths}
    subjects = {stem: path for path, stem in stems.items() if not is_test(path)}
    for path, stem in stems.items():
        if is_test(path) and (subject := subjects.get(_TEST_AFFIX.sub("", stem))):
            yield subject, path


def _joined(excerpts: Sequence[DiffExcerpt]) -> list[DiffExcerpt]:
    """Undo the cuts that were made for another room."""
    joined: list[DiffExcerpt] = []
    for excerpt in excerpts:
        if joined and joined[-1].change is excerpt.change and joined[-1].stop >= excerpt.start:
            joined[-1] = joined[-1]._replace(stop=excerpt.stop)
        else:
            joined.append(excerpt)
    return joined


def _cut(excerpt: DiffExcerpt, room: int) -> Iterator[DiffExcerpt]:
    change, start, stop = excerpt
    while start < stop:
        fits = change.tokens(start, stop) <= room
        piece = DiffExcerpt(change, start, stop if fits else min(stop, change.cut(start, room)))
        if piece.span:
            yield piece
        start = piece.stop
