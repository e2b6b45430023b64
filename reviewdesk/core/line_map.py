"""Where the lines of one version of a file stand in another.

It is a patience diff: lines that occur once in both versions are matched first, so that a common line
such as `return None` is matched only between its own neighbours.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

Lines = Sequence[Hashable]  # Texts or their hashes. An empty line is "" or 0.
_COMPANY = 10  # Lines.


class LineMap:
    """Indexes count from 0."""

    def __init__(self, old: Lines, new: Lines, *, finds_moves: bool = True) -> None:
        """Given only a part of the old version, nothing is known to be unique, or so to have moved."""
        self._old, self._new, self._finds_moves = old, new, finds_moves
        self._matched = dict(_matches(old, new))

    def follow(self, start: int, length: int = 1) -> int | None:
        """Where those lines begin now, or None if any of them was edited or removed."""
        found = self._matched.get(start)
        if found is None or any(self._matched.get(start + n) != found + n for n in range(length)):
            found = self._moved(start, length) if self._finds_moves else None
        return None if found is None or self._was_replaced(start, length, found) else found

    def replacement(self, start: int) -> int | None:
        """The line that stands in an edited line's place. None if nothing does."""
        old, new = self._gap(start)
        return new[min(start - old.start, len(new) - 1)] if new else None

    def _gap(self, index: int) -> tuple[range, range]:
        """The lines of both versions between the matched lines on either side of an old one."""
        at = bisect_left(self._order, index)
        after = at + (index in self._matched)
        above = self._order[at - 1] if at else -1
        below = self._order[after] if after < len(self._order) else len(self._old)
        first, stop = self._matched.get(above, -1) + 1, self._matched.get(below, len(self._new))
        return range(above + 1, below), range(first, stop)

    def _moved(self, start: int, length: int) -> int | None:
        """A block counts as moved if it is unique, and left a hole or took a neighbour along."""
        for above, below in ((0, 0), (1, 0), (0, 1), (2, 0), (0, 2)):  # Its neighbours may make it unique.
            block = list(self._old[max(start - above, 0) : start + length + below])
            was, now = _places(block, self._old, self._old_index), _places(block, self._new, self._new_index)
            if len(was) == len(now) == 1 and any(block):
                found = now[0] + start - was[0]
                left_a_hole = not any(self._new[index] for index in self._gap(start)[1])
                is_alone = not (above or below)
                return (
                    found if (left_a_hole and is_alone) or self._has_company(start, length, found) else None
                )
        return None

    def _has_company(self, start: int, length: int, found: int) -> bool:
        """Whether the lines on one side of it are as they were, up to one that was unique."""
        for step, offset in ((-1, 0), (1, length - 1)):
            then, now = start + offset, found + offset
            for _ in range(_COMPANY):
                then, now = _next_filled(self._old, then, step), _next_filled(self._new, now, step)
                inside = 0 <= then < len(self._old) and 0 <= now < len(self._new)
                if not inside or self._old[then] != self._new[now]:
                    break
                if len(self._old_index[self._old[then]]) == 1:
                    return True
        return False

    def _was_replaced(self, start: int, length: int, found: int) -> bool:
        """Whether other lines stand between its old neighbours, as after a fix that swaps two lines."""
        around = _neighbours(self._old, start, length)
        if around == _neighbours(self._new, found, length) or self._has_company(start, length, found):
            return False

        def slots(lines: Lines, index: dict[Hashable, list[int]]) -> int:
            starts = (_next_filled(lines, above, 1) for above in index.get(around[0], (-1,)))
            return sum(at < len(lines) and _neighbours(lines, at, length) == around for at in starts)

        return slots(self._new, self._new_index) >= max(slots(self._old, self._old_index), 1)

    @cached_property
    def _order(self) -> list[int]:
        return sorted(self._matched)

    @cached_property
    def _old_index(self) -> dict[Hashable, list[int]]:
        return _indexed(self._old)

    @cached_property
    def _new_index(self) -> dict[Hashable, list[int]]:
        return _indexed(self._new)


def _matches(old: Lines, new: Lines) -> Iterator[tuple[int, int]]:
    gaps = [(range(len(old)), range(len(new)))]
    while gaps:
        left, right = gaps.pop()
        anchors = _longest_ascending(_unique_pairs(old, left, new, right))
        yield from anchors
        if not anchors:
            yield from _common_ends(old, left, new, right)
            continue
        i, j = left.start, right.start
        for next_i, next_j in (*anchors, (left.stop, right.stop)):
            if i < next_i and j < next_j:
                between = range(i, next_i), range(j, next_j)
                yield from (ends := _common_ends(old, between[0], new, between[1]))
                gaps += _middle(*between, ends)
            i, j = next_i + 1, next_j + 1


def _common_ends(old: Lines, left: range, new: Lines, right: range) -> list[tuple[int, int]]:
    """The equal lines at the top of two ranges, and then those at their bottom."""
    pairs: list[tuple[int, int]] = []
    room = min(len(left), len(right))
    # The top of the file is no matched line, so the first range grows from its bottom.
    for step in (-1, 1) if left.start == 0 and left.stop < len(old) else (1, -1):
        for i, j in zip(left[::step], right[::step], strict=False):
            if len(pairs) == room or old[i] != new[j]:
                break
            pairs.append((i, j))
    return pairs


def _middle(left: range, right: range, ends: list[tuple[int, int]]) -> list[tuple[range, range]]:
    taken = set(ends)
    top = next(n for n in range(len(ends) + 1) if (left.start + n, right.start + n) not in taken)
    rest = left[top : len(left) - len(ends) + top], right[top : len(right) - len(ends) + top]
    return [rest] if all(rest) else []


def _unique_pairs(old: Lines, left: range, new: Lines, right: range) -> list[tuple[int, int]]:
    ours, theirs = Counter(old[left.start : left.stop]), Counter(new[right.start : right.stop])
    places = {new[j]: j for j in right if new[j] and theirs[new[j]] == 1 == ours[new[j]]}
    return [(i, places[old[i]]) for i in left if old[i] in places]


def _longest_ascending(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    tails: list[int] = []  # For each length, the pair that ends the best chain of that length.
    links = []
    for number, (_, j) in enumerate(pairs):
        length = bisect_left(tails, j, key=lambda at: pairs[at][1])
        links.append(tails[length - 1] if length else -1)
        tails[length : length + 1] = [number]
    chain, number = [], tails[-1] if tails else -1
    while number >= 0:
        chain.append(pairs[number])
        number = links[number]
    return chain[::-1]


def _indexed(lines: Lines) -> dict[Hashable, list[int]]:
    index: dict[Hashable, list[int]] = {}
    for at, line in enumerate(lines):
        index.setdefault(line, []).append(at)
    return index


def _places(block: list[Hashable], lines: Lines, index: dict[Hashable, list[int]]) -> list[int]:
    return [at for at in index.get(block[0], ()) if list(lines[at : at + len(block)]) == block]


def _neighbours(lines: Lines, start: int, length: int) -> tuple[Hashable, Hashable]:
    """The nearest lines above and below that are not empty. None at an end of the file."""
    above, below = _next_filled(lines, start, -1), _next_filled(lines, start + length - 1, 1)
    return lines[above] if above >= 0 else None, lines[below] if below < len(lines) else None


def _next_filled(lines: Lines, index: int, step: int) -> int:
    index += step
    while 0 <= index < len(lines) and not lines[index]:
        index += step
    return index
