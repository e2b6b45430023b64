"""Erasing a record's text, wherever this machine has kept it."""

import json
from collections.abc import Callable, Iterable, Iterator
from uuid import uuid4

from msgspec.structs import replace

from reviewdesk.core.errors import BadInput
from reviewdesk.core.learning.rules import written_rule
from reviewdesk.core.memory.notes import brief
from reviewdesk.core.records import Decision, Erasable, Erasure, Experience, Record, Run, WrittenRule
from reviewdesk.core.rule import Tally
from reviewdesk.services.ports.log import Log

Scrub = Callable[[str], None]  # Drops every cached thing that contains a text.

SHORTEST_PREFIX = 6
TRACE = 40  # Notes and causes quote at least this much of a text.
SHORTEST_TRACE = 6  # A reason such as "no" would match everything.


def holders(log: Log, key: str) -> list[Record]:
    """The records meant by a comment's id, a written rule's id, or a record's id or its beginning."""
    if about := log.about(key):
        return [*about]
    if rules := [rule for rule in log.records(WrittenRule) if written_rule(rule, Tally()).id == key]:
        return [*rules]
    if not (found := log.find([key])) and len(key) >= SHORTEST_PREFIX:
        found = log.find([name for name in log.ids() if name.startswith(key)])
    if len(found) > 1:
        raise BadInput(f"Several records begin with {key}. Give more of the id.")
    if found and not isinstance(found[0], Erasable):
        raise BadInput(f"Record {key} holds no text, and erasing it would bring back what it ended.")
    if found and isinstance(found[0], Experience):  # Adding a lesson copies the whole experience.
        found = [other for other in log.about(found[0].comment.id) if _same_story(other, found[0])]
    return found


def forget(log: Log, person: str, records: list[Record], scrub: Scrub) -> None:
    comments = {record.comment.id for record in records if isinstance(record, Decision | Experience)}
    runs = [run for run in log.records(Run) if any(subject.id in comments for subject in run.held)]
    # A run that quotes the comment gives way to a copy that does not, so that its cost still counts.
    copies = [
        replace(
            run, id=str(uuid4()), held=tuple(subject for subject in run.held if subject.id not in comments)
        )
        for run in runs
    ]
    erasures = [Erasure(by=person, record=record.id) for record in (*records, *runs)]
    scrub_erased(log, erasures, scrub)
    log.append([*copies, *erasures])


def scrub_erased(log: Log, arrivals: Iterable[Record], scrub: Scrub) -> None:
    """Call this before they enter the log, while their texts can still be read."""
    if erased := [record.record for record in arrivals if isinstance(record, Erasure)]:
        for trace in {trace for record in log.find(erased) for trace in _traces(record)}:
            scrub(trace)


def _same_story(one: Record, other: Experience) -> bool:
    return isinstance(one, Experience) and (one.review, one.fix) == (other.review, other.fix)


def _traces(record: Record) -> Iterator[str]:
    texts: list[str | None] = []
    if isinstance(record, Decision):
        texts = [record.comment.message, record.reason]
    elif isinstance(record, Experience):
        texts = [record.comment.message, record.lesson]
    elif isinstance(record, WrittenRule):
        texts = [record.text]
    for text in filter(None, texts):
        for form in {text[:TRACE], brief(text, TRACE * 2)[:TRACE]}:
            if len(form) >= SHORTEST_TRACE:
                yield from (form, json.dumps(form)[1:-1])
