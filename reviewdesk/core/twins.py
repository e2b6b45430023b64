"""Showing one comment for many: twins from different sources, and an analyzer rule's siblings in a file."""

from collections.abc import Iterable

from reviewdesk.core.comment import CHECK, FINDINGS, OWN, SECRETS, SEVERITIES, Comment
from reviewdesk.core.wording import same_problem, similarity

# Within one category on one line, fewer shared words are enough: a linter and a model phrase things apart.
_ALIKE_IN_CATEGORY = 0.14
_COMPARED = 50  # Of one source's comments on one line. Past them, a twin is shown twice.
_STATE_ORDER = {"accepted": 0, "rejected": 1, "open": 2, "held": 3}


def merge_twins(comments: Iterable[Comment]) -> list[Comment]:
    """Keep one of each set of twins among a file's judged comments.

    A decided comment stands for the set, else the earliest, so that nothing changes under the reader.
    A held one never stands for a twin that the gate would show.
    """
    ordered = sorted(comments, key=lambda comment: _STATE_ORDER[comment.state])
    sources = {comment.source for comment in ordered}
    if len(sources) < 2:
        return ordered
    kept: list[Comment] = []
    on_line: dict[tuple[str, str, int], list[int]] = {}  # By source, side and line, places in `kept`.
    for comment in ordered:
        lines = range(comment.line, (comment.end_line or comment.line) + 1) if comment.line else ()
        spots = ((source, comment.side, line) for source in sources - {comment.source} for line in lines)
        near = sorted({index for spot in spots for index in on_line.get(spot, ())[:_COMPARED]})
        first = next((index for index in near if _stands_for(kept[index], comment)), None)
        if first is not None:
            kept[first] = _merged(kept[first], comment)
            continue
        for line in lines:
            on_line.setdefault((comment.source, comment.side, line), []).append(len(kept))
        kept.append(comment)
    return kept


def fold_siblings(comments: Iterable[Comment]) -> list[Comment]:
    """Keep one of each analyzer rule's comments among a file's judged ones, and name the others' lines on it.

    A decision covers the siblings that the reader was shown with it. A later one is a comment of its own.
    """
    kept: list[Comment] = []
    of_rule: list[Comment] = []
    for comment in comments:
        folds = comment.rule_code and comment.source not in (SECRETS, CHECK, FINDINGS)
        (of_rule if folds else kept).append(comment)
    families: dict[object, list[Comment]] = {}
    covered: dict[str, str] = {}
    for comment in sorted(of_rule, key=lambda each: (not each.siblings, each.line or 0)):
        decided = comment.state in ("accepted", "rejected")
        if decided or (comment.siblings and comment.id not in covered):
            covered |= dict.fromkeys(comment.siblings, comment.id)
            families[comment.id] = [comment]
        else:
            family = covered.get(comment.id) or (comment.source, comment.rule_code, comment.state)
            families.setdefault(family, []).append(comment)
    for first, *rest in families.values():
        lines = tuple(sorted(other.line for other in rest if other.line))
        kept.append(first._replace(siblings=tuple(other.id for other in rest), sibling_lines=lines))
    return kept


def _stands_for(first: Comment, second: Comment) -> bool:
    if OWN in (first.source, second.source) or second.source == SECRETS:
        return False
    if second.state in ("accepted", "rejected"):
        return False
    if first.state == "rejected" and (second.is_vital or second.state == "held"):
        return False  # Whether a rejection reaches that far is the gate's to say, with its cause.
    if same_problem(first.message, second.message):
        return True
    in_category = first.category is not None and first.category == second.category
    return in_category and similarity(first.message, second.message) >= _ALIKE_IN_CATEGORY


def _merged(first: Comment, second: Comment) -> Comment:
    same_lines = (first.line, first.end_line) == (second.line, second.end_line)
    return first._replace(
        twins=tuple(dict.fromkeys((*first.twins, second.author or second.source))),
        thread=first.thread or second.thread,
        severity=min(first.severity, second.severity, key=SEVERITIES.index),
        category="security" if second.category == "security" else first.category or second.category,
        suggestion=second.suggestion if first.suggestion is None and same_lines else first.suggestion,
    )
