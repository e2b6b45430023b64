"""A person's checklist and drill, from the mistakes that were made in their own changes."""

import uuid
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from reviewdesk.comments.comment import DEFECTS, Category
from reviewdesk.comments.records import Decision, FixRecord
from reviewdesk.diff.file_types import language_of
from reviewdesk.diff.target import Target
from reviewdesk.errors import BadInput
from reviewdesk.insights.sightings import MistakeSighting, sightings
from reviewdesk.rules.prompt_memory import WeakSpot
from reviewdesk.secrets import mask
from reviewdesk.store.cache import Cache
from reviewdesk.store.log.log import Log
from reviewdesk.text import one_line

IN_PROMPT = 5
PATTERN = 2  # Once is an accident.
HALF_LIFE = timedelta(days=60)
FORGOTTEN = timedelta(days=180)


def profile(records: Iterable[Decision | FixRecord], now: datetime) -> dict[WeakSpot, list[MistakeSighting]]:
    """Each kind of defect in each language with the times behind it, the most pressing first."""
    recent = (made for made in records if made.comment.category in DEFECTS and now - made.at < FORGOTTEN)
    groups: dict[tuple[Category, str], list[MistakeSighting]] = {}
    for seen in sightings(recent):
        if seen.comment.category and (language := language_of(seen.comment.path)):
            groups.setdefault((seen.comment.category, language.name), []).append(seen)

    def weight(key: tuple[Category, str]) -> float:
        return sum(float(0.5 ** max((now - seen.at) / HALF_LIFE, 0)) for seen in groups[key])

    return {WeakSpot(*key, len(groups[key])): groups[key] for key in sorted(groups, key=weight, reverse=True)}


def checked_first(
    accepted: Iterable[Decision], paths: Iterable[str], now: datetime
) -> dict[WeakSpot, list[MistakeSighting]]:
    spots = {spot: times for spot, times in profile(accepted, now).items() if spot.times >= PATTERN}
    languages = {language.name for language in map(language_of, paths) if language} if spots else set()
    return {spot: spots[spot] for spot in [spot for spot in spots if spot.language in languages][:IN_PROMPT]}


RECENT = 500
LESSON_LENGTH = 500


def add_lesson(log: Log, person: str, experience: FixRecord, text: str) -> FixRecord:
    """Records never change, so the line goes on a copy that stands in for the first."""
    lesson = one_line(mask(text))
    if not lesson or len(lesson) > LESSON_LENGTH:
        raise BadInput(f"A lesson is one line of 1 to {LESSON_LENGTH} characters. Write it again.")
    first = experience.amends or experience.id
    copy = replace(
        experience, id=str(uuid.uuid4()), at=datetime.now(UTC), by=person, amends=first, lesson=lesson
    )
    log.append([copy])
    return copy


def weak_spots(log: Log, target: Target) -> tuple[WeakSpot, ...]:
    """What this change's author tends to get wrong in the languages that it touches."""
    return tuple(weak_spots_behind(log, target))


def weak_spots_behind(log: Log, target: Target) -> dict[WeakSpot, list[MistakeSighting]]:
    if not target.author:
        return {}
    accepted = log.standing(change_author=target.author, verdict="accept", latest=RECENT)
    return checked_first(accepted, (file.path for file in target.diff.files), datetime.now(UTC))


CHECKLIST = 8
_CACHE_KIND = "drill-1"


class Practice(NamedTuple):
    checklist: Sequence[tuple[WeakSpot, Sequence[MistakeSighting]]]
    drill: MistakeSighting | None


class Drills:
    def __init__(self, log: Log, team: str, person: str, cache: Cache) -> None:
        self._log = log
        self._person = person
        self._cache = cache
        self._key = f"{team} {person}"

    def next(self) -> Practice:
        """The drill stays the same until it is done. Then the others take their turn."""
        accepted = self._log.standing(change_author=self._person, verdict="accept", latest=RECENT)
        fixes = self._log.fix_records(change_author=self._person)[-RECENT:]
        records: list[Decision | FixRecord] = [*accepted, *fixes]
        checklist = list(profile(records, datetime.now(UTC)).items())[:CHECKLIST]
        usable = {seen.comment.id: seen for seen in sightings(records) if seen.comment.code}
        # Those with a real fix to reveal come first, and among them the newest.
        drills = sorted(usable.values(), key=lambda seen: (seen.fix is not None, seen.at), reverse=True)
        last = self._cache.get(_CACHE_KIND, self._key)
        turn = drills.index(usable[last]) + 1 if last in usable else 0
        return Practice(checklist, drills[turn % len(drills)] if drills else None)

    def done(self, drill: MistakeSighting) -> None:
        self._cache.put(_CACHE_KIND, self._key, drill.comment.id)
