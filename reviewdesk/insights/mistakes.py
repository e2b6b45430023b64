"""Sorting mistakes into kinds, to tell the first of each from its repeats."""

from collections.abc import Iterable
from itertools import chain
from typing import Literal, NamedTuple

from reviewdesk.comments.comment import CATEGORIES
from reviewdesk.comments.same_problem import ProblemSignature, alike, is_exact, signature_of
from reviewdesk.insights.sightings import MistakeSighting
from reviewdesk.text import without_spacing

_CUES = 3  # The rarest words of a mistake, by which its kind is looked for.
_TRIED = 4  # The newest kinds under each cue. Bounded, so that the work grows in step with the log.


class Mistake(NamedTuple):
    seen: MistakeSighting
    repeat: Literal["exact", "similar"] | None


def group_mistakes(sightings: Iterable[MistakeSighting]) -> list[list[Mistake]]:
    """Take sightings oldest first. Each joins the kind of an exact twin, else one whose first is like it."""
    found = _Kinds()
    places: dict[tuple[str, str], list[tuple[MistakeSighting, list[Mistake]]]] = {}
    for seen in sightings:
        comment = seen.comment
        here = places.setdefault((comment.path, without_spacing(comment.code)), [])
        for other, kind in here[-_TRIED:]:
            if is_exact(other.comment, comment):
                kind.append(Mistake(seen, "exact"))
                break
        else:
            kind = found.of(signature_of(comment))
            kind.append(Mistake(seen, "similar" if kind else None))
            here.append((seen, kind))
    return found.all


class _Kinds:
    def __init__(self) -> None:
        self.all: list[list[Mistake]] = []
        self._known: dict[ProblemSignature, list[Mistake]] = {}
        self._under: dict[str, list[ProblemSignature]] = {}

    def of(self, essence: ProblemSignature) -> list[Mistake]:
        if essence in self._known and alike(essence, essence):
            return self._known[essence]
        like = self._like(essence)
        if like is None:
            self.all.append([])
            for cue in filter(None, (essence.label, *essence.words)):
                self._under.setdefault(cue, []).append(essence)
        self._known[essence] = self.all[-1] if like is None else self._known[like]
        return self._known[essence]

    def _like(self, essence: ProblemSignature) -> ProblemSignature | None:
        shelves = sorted(filter(None, map(self._under.get, sorted(essence.words))), key=len)
        named = self._under.get(essence.label or "", [])[-len(CATEGORIES) :]  # It has a kind in each.
        firsts = chain(named, *(shelf[-_TRIED:] for shelf in shelves[:_CUES]))
        return next((first for first in firsts if alike(first, essence)), None)
