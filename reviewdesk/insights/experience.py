"""Learning from past mistakes: a person's own line on a fix, and an author's weak spots."""

import uuid
from datetime import UTC, datetime

from msgspec.structs import replace

from reviewdesk.comments.records import Experience
from reviewdesk.diff.target import Target
from reviewdesk.errors import BadInput
from reviewdesk.insights.profile import checked_first
from reviewdesk.insights.sightings import Sighting
from reviewdesk.rules.briefing import WeakSpot
from reviewdesk.secrets import mask
from reviewdesk.store.log.log import Log
from reviewdesk.text import one_line

RECENT = 500
LESSON_LENGTH = 500


def add_lesson(log: Log, person: str, experience: Experience, text: str) -> Experience:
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


def weak_spots_behind(log: Log, target: Target) -> dict[WeakSpot, list[Sighting]]:
    if not target.author:
        return {}
    accepted = log.standing(change_author=target.author, verdict="accept", latest=RECENT)
    return checked_first(accepted, (file.path for file in target.diff.files), datetime.now(UTC))
