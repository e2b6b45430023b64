"""A finished review as the data that scripts read."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from reviewdesk.comments.comment import Comment, in_reading_order
from reviewdesk.events import total_cost

if TYPE_CHECKING:
    from reviewdesk.review.session import Review


def review_json(review: Review) -> dict[str, Any]:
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
        "comments": [comment_json(comment) for comment in in_reading_order(review.comments.values())],
        "usage": {
            "requests": len(usage),
            "prompt_tokens": sum(answered.prompt_tokens for answered in usage),
            "completion_tokens": sum(answered.completion_tokens for answered in usage),
            "cost_usd": None if cost is None else round(cost, 8),
            "models": [{"model": answered.model, "reason": answered.reason} for answered in usage],
        },
        "problems": [problem.text for problem in review.problems],
        **({"would_send": [sent._asdict() for sent in review.sent]} if review.options.dry_run else {}),
    }


def comment_json(comment: Comment) -> dict[str, Any]:
    review_json, history, judgement = comment.report, comment.history, comment.judgement
    return {
        "id": comment.id,
        "path": comment.path,
        "line": comment.line,
        "end_line": comment.end_line,
        "side": comment.side,
        "category": comment.category,
        "severity": comment.severity,
        "message": comment.message,
        "suggestion": comment.suggestion or None,
        "delete": comment.suggestion == "",
        "source": comment.source,
        "author": review_json.author,
        "rule_code": comment.rule_code,
        "twins": judgement.twins,
        "sibling_lines": judgement.sibling_lines,
        "cause": review_json.cause,
        "unplaced": comment.anchor.unplaced,
        "changed": comment.changed,
        "outdated": comment.changed and comment.traits.is_own,
        "state": judgement.state,
        "held_because": judgement.held_because,
        "remark": judgement.remark,
        "times_seen": history.times_seen,
        "exact_repeats": history.exact_repeats,
        "previous_cause": history.previous_cause,
        "previous_fix": history.previous_fix,
    }
