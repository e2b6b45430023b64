"""What a later answer does to the draft comments: confirm them, withdraw them or leave them unchecked."""

import re
from collections.abc import Sequence

from reviewdesk.comments.comment import Evidence, Finding, at_least
from reviewdesk.comments.word_overlap import same_problem, similarity
from reviewdesk.search.code_search import Snippet
from reviewdesk.search.names import NAME
from reviewdesk.sources.model.answer_parser import Withdrawal
from reviewdesk.sources.model.evidence import is_quoted, path_meant
from reviewdesk.text import without_spacing

_REWORDED = 0.2  # The words that a draft shares with its confirmation, in the same category.


def settle(
    drafts: Sequence[Finding],
    comments: Sequence[Finding],
    withdrawals: Sequence[Withdrawal],
    looked_up: Sequence[Snippet],
) -> list[Finding]:
    """The new answer's comments, and every draft that none of them confirms. No draft is ever dropped."""
    left, settled = list(drafts), []
    for comment in sorted(comments, key=lambda it: all(it.message != draft.message for draft in drafts)):
        alike = (draft for draft in left if _confirms(comment, draft))
        if draft := max(alike, key=lambda it: similarity(it.message, comment.message), default=None):
            left.remove(draft)
        settled.append(_completed(comment, draft) if draft else comment)
    standing = [draft for draft in left if not draft.disproof]
    paths = [draft.path for draft in standing]
    disproofs: dict[tuple[str, int | None], list[Evidence]] = {}
    for path, line, quote in withdrawals:
        place = path_meant(path, paths), line
        if disproof := _looked_up_line(quote, looked_up, place):
            disproofs.setdefault(place, []).append(disproof)
    for draft in left:
        found = disproofs.get((draft.path, draft.line), [])
        rivals = [it for it in standing if (it.path, it.line) == (draft.path, draft.line)]
        # With fewer withdrawals than drafts on a line, nobody knows which is meant.
        if draft in rivals and len(found) >= len(rivals):
            settled.append(draft._replace(disproof=found[rivals.index(draft)], unchecked=False))
        else:
            settled.append(draft)
    return settled


def _confirms(comment: Finding, draft: Finding) -> bool:
    """Another problem on the same line is no confirmation."""
    same_line = (comment.line, comment.side) == (draft.line, draft.side)
    same_code = bool(draft.quote) and without_spacing(comment.quote or "") == without_spacing(
        draft.quote or ""
    )
    is_near = abs((comment.line or 0) - (draft.line or 0)) <= 1
    if comment.path != draft.path or not (same_line or (same_code and is_near)):
        return False
    if comment.category == draft.category and similarity(comment.message, draft.message) >= _REWORDED:
        return True
    return comment.message == draft.message or same_problem(comment.message, draft.message, draft.quote or "")


def _completed(comment: Finding, draft: Finding) -> Finding:
    """A draft is shown to the model without its fix, which a confirmation in the same words keeps."""
    if comment.unchecked:  # Nothing is settled yet, and a withdrawal must not hide what was serious.
        severity = draft.severity if at_least(draft.severity, comment.severity) else comment.severity
        category = draft.category if draft.category == "security" else comment.category
        comment = comment._replace(severity=severity, category=category)
    if comment.message == draft.message and comment.suggestion is None:
        comment = comment._replace(suggestion=draft.suggestion, end_line=draft.end_line)
    return comment._replace(evidence=comment.evidence or draft.evidence)


def _looked_up_line(quote: str, looked_up: Sequence[Snippet], own: tuple[str, int | None]) -> Evidence | None:
    """Every line of the quote must be among the results. The draft's own, or a bracket, proves nothing."""
    rows = [Evidence(it.path, *row) for it in looked_up for row in zip(it.numbers, it.lines, strict=True)]
    found = []
    for line in filter(re.compile(r"[^\W\d]\w|\w\W+\w").search, quote.split("\n")):
        if not (row := next((it for it in rows if it[:2] != own and _quotes(it.code, line)), None)):
            return None
        found.append(row)
    return found[0] if found else None


def _quotes(line: str, quote: str) -> bool:
    """A name alone, such as the one that was looked up, quotes nothing."""
    is_name = NAME.fullmatch(bare := quote.strip(" `")) and bare != line.strip()
    return not is_name and is_quoted(line, quote)
