"""Choosing the few past decisions and fixes that a prompt is told about.

The bank only nominates. Whether a record still stands, and its wording, come from the log.
"""

from collections.abc import Callable, Collection, Iterable, Sequence

from reviewdesk.core.briefing import Note
from reviewdesk.core.documents import shareable
from reviewdesk.core.notes import bears_on_others, note_text
from reviewdesk.core.records import Decision, Experience
from reviewdesk.services.ports.log import Log

NOTES = 5
UNSETTLED = 2  # Places kept for what the bank cannot recall yet.
CANDIDATES = 30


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
    for record in (*first, *remote, *local):
        if len(notes) == NOTES:
            break
        text = note_text(shareable(record))
        notes.setdefault(text, Note(record.id, text, local=record.id not in from_bank))
    return tuple(notes.values())


def _telling(records: Iterable[Decision | Experience]) -> list[Decision | Experience]:
    return list({record.id: record for record in records if bears_on_others(record)}.values())
