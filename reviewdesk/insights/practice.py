"""A person's checklist and drill, from the mistakes that were made in their own changes."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from reviewdesk.comments.records import Decision, Experience
from reviewdesk.insights.experience import RECENT
from reviewdesk.insights.profile import profile
from reviewdesk.insights.sightings import Sighting, sightings
from reviewdesk.rules.briefing import WeakSpot
from reviewdesk.store.cache import Cache
from reviewdesk.store.log.log import Log

CHECKLIST = 8
_CACHE_KIND = "drill-1"


class Practice(NamedTuple):
    checklist: Sequence[tuple[WeakSpot, Sequence[Sighting]]]
    drill: Sighting | None


class Drills:
    def __init__(self, log: Log, team: str, person: str, cache: Cache) -> None:
        self._log = log
        self._person = person
        self._cache = cache
        self._key = f"{team} {person}"

    def next(self) -> Practice:
        """The drill stays the same until it is done. Then the others take their turn."""
        accepted = self._log.standing(change_author=self._person, verdict="accept", latest=RECENT)
        fixes = self._log.experiences(change_author=self._person)[-RECENT:]
        records: list[Decision | Experience] = [*accepted, *fixes]
        checklist = list(profile(records, datetime.now(UTC)).items())[:CHECKLIST]
        usable = {seen.comment.id: seen for seen in sightings(records) if seen.comment.code}
        # Those with a real fix to reveal come first, and among them the newest.
        drills = sorted(usable.values(), key=lambda seen: (seen.fix is not None, seen.at), reverse=True)
        last = self._cache.get(_CACHE_KIND, self._key)
        turn = drills.index(usable[last]) + 1 if last in usable else 0
        return Practice(checklist, drills[turn % len(drills)] if drills else None)

    def done(self, drill: Sighting) -> None:
        self._cache.put(_CACHE_KIND, self._key, drill.comment.id)
