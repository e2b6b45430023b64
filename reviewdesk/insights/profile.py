"""One author's weak spots, from the defects that were accepted on their changes. Nobody is compared."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from reviewdesk.comments.comment import DEFECTS, Category
from reviewdesk.comments.records import Decision, Experience
from reviewdesk.diff.languages import language_of
from reviewdesk.insights.sightings import Sighting, sightings
from reviewdesk.rules.briefing import WeakSpot

IN_PROMPT = 5
PATTERN = 2  # Once is an accident.
HALF_LIFE = timedelta(days=60)
FORGOTTEN = timedelta(days=180)


def profile(records: Iterable[Decision | Experience], now: datetime) -> dict[WeakSpot, list[Sighting]]:
    """Each kind of defect in each language with the times behind it, the most pressing first."""
    recent = (made for made in records if made.comment.category in DEFECTS and now - made.at < FORGOTTEN)
    groups: dict[tuple[Category, str], list[Sighting]] = {}
    for seen in sightings(recent):
        if seen.comment.category and (language := language_of(seen.comment.path)):
            groups.setdefault((seen.comment.category, language.name), []).append(seen)

    def weight(key: tuple[Category, str]) -> float:
        return sum(float(0.5 ** max((now - seen.at) / HALF_LIFE, 0)) for seen in groups[key])

    return {WeakSpot(*key, len(groups[key])): groups[key] for key in sorted(groups, key=weight, reverse=True)}


def checked_first(
    accepted: Iterable[Decision], paths: Iterable[str], now: datetime
) -> dict[WeakSpot, list[Sighting]]:
    spots = {spot: times for spot, times in profile(accepted, now).items() if spot.times >= PATTERN}
    languages = {language.name for language in map(language_of, paths) if language} if spots else set()
    return {spot: spots[spot] for spot in [spot for spot in spots if spot.language in languages][:IN_PROMPT]}
