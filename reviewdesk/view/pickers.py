"""Lists to pick from (files, comments, commands, the inbox), and the matching that narrows them."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from reviewdesk.comments.comment import Comment
from reviewdesk.diff.pull_request import InboxEntry
from reviewdesk.view.blocks import change_counts
from reviewdesk.view.cards import STATE_SIGNS
from reviewdesk.view.document import DiffDocument
from reviewdesk.view.spans import Spans, fit, joined, label, span_width, spread, tail

EMPTY_INBOX = "Nothing awaits your review, and you have no open pull request."
_LONGEST_NAME = 32


def fuzzy_filter(texts: Sequence[str], typed: str, keep_order: bool = False) -> list[int]:
    """The indexes of the texts that match every word. Unless order is kept, a word's letters may be apart."""
    words = typed.lower().split()
    scored = []
    for index, text in enumerate(texts):
        costs = [_cost(text.lower(), word, loosely=not keep_order) for word in words]
        if None not in costs:
            scored.append((0 if keep_order else sum(cost or 0 for cost in costs), index))
    return [index for _, index in sorted(scored)]


def file_line(document: DiffDocument, path: str, width: int) -> Spans:
    files, comments = document.target.diff.at(path), document.open_counts[path]
    facts = [
        [("new", "warn")] if path in document.seen.paths else [],
        [("✓ viewed", "good")] if files and document.is_viewed(files[0]) else [],
        [(f"●{comments}", "open")] if comments else [],
        change_counts(sum(file.added for file in files), sum(file.removed for file in files)),
    ]
    right = joined(facts, ("  ", ""))
    folder, slash, name = tail(label(path), width - span_width(right) - 2).rpartition("/")
    return spread([(folder + slash, "muted"), (name, "")], right, width)


def comment_line(comment: Comment, width: int) -> Spans:
    room = width // 4
    state = (
        f"{STATE_SIGNS[comment.state]} {comment.state:<9}"
        if width > 100
        else f"{STATE_SIGNS[comment.state]} "
    )
    line: Spans = [(f"{comment.severity:<9}", comment.severity), (state, comment.state)]
    if width > 100:
        line.append((f"{comment.category or '':<16}", "muted"))
    line += [
        *fit([(tail(label(comment.where), room), "accent")], room + 2),
        (label(comment.message[:300]), ""),
    ]
    return fit(line, width)


def command_line(does: str, keys: Sequence[str], width: int) -> Spans:
    return spread([(does, "")], [(" ".join(keys), "key")], width)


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


def _cost(text: str, word: str, loosely: bool) -> int | None:
    """Least for the start of a file's name, more for elsewhere, and most for scattered letters."""
    name = text.rfind("/") + 1
    if (at := text.find(word, name)) >= 0:
        return int(at > name)
    if word in text:
        return 2
    if not loosely:
        return None
    # From the right, because that is where a path says most.
    start = stop = text.rfind(word[-1])
    for letter in reversed(word[:-1]):
        start = text.rfind(letter, 0, max(start, 0))
    return None if start < 0 else 3 + stop - start


def _age(written: str, now: datetime) -> str:
    try:
        minutes = max(0, int((now - datetime.fromisoformat(written)).total_seconds() // 60))
    except (ValueError, TypeError):
        return ""
    if minutes < 60:
        return f"{minutes} min"
    hours = minutes // 60
    return f"{hours} h" if hours < 48 else f"{hours // 24} d"
