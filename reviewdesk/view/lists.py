"""Lines for the lists that one picks from, and the matching that narrows them."""

from collections.abc import Sequence

from reviewdesk.comments.comment import Comment
from reviewdesk.view.blocks import changes
from reviewdesk.view.cards import STATE_SIGNS
from reviewdesk.view.document import Document
from reviewdesk.view.spans import Spans, fit, joined, label, span_width, spread, tail


def narrowed(texts: Sequence[str], typed: str, keep_order: bool = False) -> list[int]:
    """The indexes of the texts that match every word. Unless order is kept, a word's letters may be apart."""
    words = typed.lower().split()
    scored = []
    for index, text in enumerate(texts):
        costs = [_cost(text.lower(), word, loosely=not keep_order) for word in words]
        if None not in costs:
            scored.append((0 if keep_order else sum(cost or 0 for cost in costs), index))
    return [index for _, index in sorted(scored)]


def file_line(document: Document, path: str, width: int) -> Spans:
    files, comments = document.target.diff.at(path), document.open_counts[path]
    facts = [
        [("new", "warn")] if path in document.seen.paths else [],
        [("✓ viewed", "good")] if files and document.is_viewed(files[0]) else [],
        [(f"●{comments}", "open")] if comments else [],
        changes(sum(file.added for file in files), sum(file.removed for file in files)),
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
