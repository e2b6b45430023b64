"""The JSON that scripts read. Every key is written out, so that renaming a field cannot change it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from reviewdesk.comments.comment import Comment, in_reading_order
from reviewdesk.events import total_cost

if TYPE_CHECKING:
    from reviewdesk.comments.records import Decision
    from reviewdesk.review.session import Review
    from reviewdesk.rules.rule import Rule
    from reviewdesk.store.review_state import AddressedComment


def review_json(review: Review) -> dict[str, Any]:
    target, usage, reasons = review.target, review.usage, review.skipped
    cost = total_cost(answered.cost for answered in usage)
    result: dict[str, Any] = {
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
        "fixed": [addressed_json(fixed) for fixed in review.fixed],
        "passed": review.passed,
        "usage": {
            "requests": len(usage),
            "prompt_tokens": sum(answered.prompt_tokens for answered in usage),
            "completion_tokens": sum(answered.completion_tokens for answered in usage),
            "cost_usd": None if cost is None else round(cost, 8),
            "models": [{"model": answered.model, "reason": answered.reason} for answered in usage],
        },
        "problems": [problem.text for problem in review.problems],
    }
    if review.options.dry_run:
        result["would_send"] = [
            {"url": sent.url, "model": sent.model, "prompt": sent.prompt} for sent in review.sent
        ]
    return result


def comment_json(comment: Comment) -> dict[str, Any]:
    report, history, judgement = comment.report, comment.history, comment.judgement
    return {
        "id": comment.id,
        "path": comment.path,
        "line": comment.line,
        "end_line": comment.end_line,
        "side": comment.side,
        "category": comment.category,
        "topic": comment.topic,
        "file_kind": comment.file_kind,
        "severity": comment.severity,
        "message": comment.message,
        "suggestion": comment.suggestion or None,
        "delete": comment.suggestion == "",
        "source": comment.source,
        "author": report.author,
        "rule_code": comment.rule_code,
        "twins": judgement.twins,
        "sibling_lines": judgement.sibling_lines,
        "cause": report.cause,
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
        "evidence": [{"path": each.path, "line": each.line} for each in comment.evidence],
        "unchecked": report.unchecked,
        "replies": [{"by": each.by, "text": each.text, "at": each.at} for each in comment.replies],
    }


def addressed_json(addressed: AddressedComment) -> dict[str, Any]:
    comment, before, after = addressed
    return comment_json(comment) | {"edit": {"before": before, "after": after} if before or after else None}


def decision_json(decision: Decision) -> dict[str, object]:
    comment = decision.comment
    return {
        "id": comment.id,
        "verdict": decision.verdict,
        "category": comment.category,
        "reason": decision.reason,
        "path": comment.path,
        "by": decision.by,
        "at": decision.at.isoformat(),
        "why": decision.why,
        "line": comment.line,
        "message": comment.message,
        "source": comment.source,
        "link": decision.link,
        "record": decision.id,
    }


def rule_json(rule: Rule) -> dict[str, object]:
    return {
        "id": rule.id,
        "text": rule.text,
        "category": rule.category,
        "effect": rule.effect,
        "accepted": rule.accepted,
        "rejected": rule.rejected,
        "origin": rule.origin,
        "paths": rule.paths,
        "by": rule.by,
        "at": rule.at,
        "topic": rule.topic,
        "file_kind": rule.file_kind,
        "backers": rule.backers,
    }
