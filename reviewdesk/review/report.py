"""A finished review as the data that scripts read."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from reviewdesk.comments.comment import OWN, Comment, in_reading_order
from reviewdesk.events import total_cost

if TYPE_CHECKING:
    from reviewdesk.review.session import Review

_PUBLIC = (
    *("id", "path", "line", "end_line", "side", "category", "severity", "message", "suggestion"),
    *("source", "author", "rule_code", "twins", "sibling_lines", "cause", "unplaced", "changed"),
    *("state", "held_because", "remark", "times_seen", "exact_repeats", "previous_cause", "previous_fix"),
)


def report(review: Review) -> dict[str, Any]:
    target, usage, reasons = review.target, review.usage, review.skipped
    cost = total_cost(answered.cost for answered in usage)
    return {
        "target": target.label,
        "team": target.team,
        "sources": review.source_names,
        "files": [
            {
                "path": file.path,
                "added": file.added,
                "removed": file.removed,
                "skipped": reasons.get(file.path),
            }
            for file in target.diff.files
        ],
        "comments": [_public(comment) for comment in in_reading_order(review.comments.values())],
        "usage": {
            "requests": len(usage),
            "prompt_tokens": sum(answered.prompt_tokens for answered in usage),
            "completion_tokens": sum(answered.completion_tokens for answered in usage),
            "cost_usd": None if cost is None else round(cost, 8),
            "models": [{"model": answered.model, "reason": answered.reason} for answered in usage],
        },
        "problems": [problem.text for problem in review.problems],
        **({"would_send": [sent._asdict() for sent in review.sent]} if review.manner.dry_run else {}),
    }


def _public(comment: Comment) -> dict[str, Any]:
    return {name: getattr(comment, name) for name in _PUBLIC} | {
        "suggestion": comment.suggestion or None,
        "delete": comment.suggestion == "",
        "outdated": comment.changed and comment.source == OWN,
    }
