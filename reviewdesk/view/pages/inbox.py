"""The inbox's rows, on the desk and in print."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from reviewdesk.diff.pull_request import InboxEntry
from reviewdesk.view.spans import Spans, fit, joined, label, spread, tail

EMPTY = "Nothing awaits your review, and you have no open pull request."
_LONGEST_NAME = 32


def inbox_rows(
    entries: Sequence[InboxEntry], now: datetime, width: int | None
) -> Iterator[tuple[Spans, InboxEntry | None]]:
    """A heading has no entry. With no width, nothing is shortened."""
    column = max((len(str(entry.ref)) for entry in entries), default=0)
    column = min(column, _LONGEST_NAME) if width else column
    sections = [(own, [entry for entry in entries if entry.own == own]) for own in (False, True)]
    for own, section in sections:
        if not section:
            continue
        if own and sections[0][1]:
            yield [], None
        yield [("Yours" if own else "Awaiting your review", "strong"), (f"  {len(section)}", "muted")], None
        for entry in section:
            name = fit([(tail(str(entry.ref), column), "accent")], column)
            left = [*name, ("  ", ""), (label(entry.title), "")]
            facts = (
                "draft" if entry.draft else "",
                "" if own else label(entry.author),
                _age(entry.updated, now),
            )
            right = joined([(fact, "muted")] for fact in facts if fact)
            yield spread(left, right, width) if width else [*left, ("  ", ""), *right], entry


def _age(written: str, now: datetime) -> str:
    try:
        minutes = max(0, int((now - datetime.fromisoformat(written)).total_seconds() // 60))
    except (ValueError, TypeError):
        return ""
    if minutes < 60:
        return f"{minutes} min"
    hours = minutes // 60
    return f"{hours} h" if hours < 48 else f"{hours // 24} d"
