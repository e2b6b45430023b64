"""Choosing the few past decisions and fixes that bear on a change or on a comment.

The bank only nominates. Whether a record still stands, and its wording, come from the log.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TypeVar

from reviewdesk.comments.comment import SEVERITIES, Comment
from reviewdesk.comments.records import Decision, Experience
from reviewdesk.hindsight.documents import shareable
from reviewdesk.hindsight.messages import Hit
from reviewdesk.hindsight.note_text import bears_on_others, brief, note_text
from reviewdesk.rules.briefing import Note
from reviewdesk.store.log.log import Log

R = TypeVar("R", bound=Decision | Experience)

NOTES = 5
UNSETTLED = 2  # Places kept for what the bank cannot recall yet.
CANDIDATES = 30
FIX_QUERIES = 8
FIX_FLOOR = 0.5  # On a scale from unrelated to identical.
# Some embedding models put unrelated texts at a cosine of 0, others at 0.75. This query finds out which.
UNRELATED = "The weather is mild in spring."


def standing(log: Log, keys: Sequence[str]) -> list[Decision | Experience]:
    """Those of the records that nobody has undone, replaced or erased, in the order given."""
    found = log.find(keys) if keys else []
    comments = {record.comment.id for record in found if isinstance(record, Decision)}
    paths = {record.comment.path for record in found if isinstance(record, Experience)}
    live: list[Decision | Experience] = [*log.standing(comments=comments)] if comments else []
    live += log.experiences(paths=paths) if paths else []
    by_id = {record.id: record for record in live}
    return [by_id[key] for key in dict.fromkeys(keys) if key in by_id]


def choose_notes(
    log: Log, topic: str, recalled: Sequence[str], unsettled: Callable[[Collection[str]], Collection[str]]
) -> tuple[Note, ...]:
    local = _telling([*log.similar(topic, CANDIDATES), *reversed(log.standing(latest=NOTES))])
    remote = _telling(standing(log, recalled[:CANDIDATES]))
    late = unsettled([record.id for record in local]) if remote else ()
    first = [record for record in local if record.id in late][:UNSETTLED]
    from_bank = {record.id for record in remote}
    notes: dict[str, Note] = {}
    for record in distinct([*first, *remote, *local]):
        if len(notes) == NOTES:
            break
        text = note_text(shareable(record))
        notes.setdefault(text, Note(record.id, text, local=record.id not in from_bank))
    return tuple(notes.values())


def fix_queries(comments: Sequence[Comment]) -> tuple[list[Comment], list[str]]:
    """The comments worth asking about, and the queries for `fixes_for`.

    A query is the problem alone. With its path in it, any other problem of that file scores as high.
    """
    asked = sorted(comments, key=lambda comment: SEVERITIES.index(comment.severity))[:FIX_QUERIES]
    return asked, [UNRELATED, *(brief(comment.message, 400) for comment in asked)]


def fixes_for(
    log: Log, asked: Sequence[Comment], recalled: Sequence[Sequence[Hit]]
) -> dict[str, list[Experience]]:
    """By comment, the fixes that are near in meaning: those in the same file first, then the closest."""
    from statistics import median  # Its 3 ms would delay every review's first request.

    unrelated, *answers = recalled
    zero = median([hit.closeness for hit in unrelated if hit.closeness] or [0.0])
    fixes = {}
    for comment, hits in zip(asked, answers, strict=True):
        near = standing(log, [hit.record for hit in hits if hit.closeness > zero + FIX_FLOOR * (1 - zero)])
        if found := [record for record in near if isinstance(record, Experience)]:
            fixes[comment.id] = sorted(found, key=lambda fix: fix.comment.path != comment.path)
    return fixes


def _telling(records: Iterable[Decision | Experience]) -> list[Decision | Experience]:
    return [record for record in distinct(records) if bears_on_others(record)]


def distinct(records: Iterable[R]) -> list[R]:
    """Each once, in the order given. A fix's latest copy with a lesson takes the place of the others."""
    kept: dict[str, R] = {}
    for record in records:
        key = record.amends if isinstance(record, Experience) and record.amends else record.id
        kept[key] = max(record, kept.get(key, record), key=lambda copy: copy.at)
    return list(kept.values())
