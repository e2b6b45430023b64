"""Making a decision, undoing it, and finding the comment that an id names."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from reviewdesk.comments.comment import Comment
from reviewdesk.comments.records import (
    CommentSnapshot,
    Decision,
    Ground,
    Record,
    ScopedRule,
    Undo,
    Verdict,
    may_undo,
    storable,
)
from reviewdesk.config import Config
from reviewdesk.debug_log import debug
from reviewdesk.errors import BadInput, Unavailable
from reviewdesk.git.repository import LocalRepository
from reviewdesk.review.teams import current_team
from reviewdesk.store.cache import Cache
from reviewdesk.store.log.log import Log, every_log, open_log
from reviewdesk.store.reviews import LocatedComment, locate, secret_fingerprints
from reviewdesk.text import counted

LONGEST_TEXT = 10_000
_BULK_DECISIONS = 1000  # After so many at once, the log is indexed now rather than in the next review.


class DecisionRequest(NamedTuple):
    id: str
    verdict: Verdict
    why: Ground | None = None
    reason: str | None = None


def decide(
    log: Log,
    person: str,
    review: str,
    comment: Comment,
    verdict: Verdict,
    why: Ground | None = None,
    reason: str | None = None,
    change_author: str | None = None,
) -> Decision:
    """Return once the decision is on disk."""
    decision = decision_on(person, review, comment, verdict, why, reason, change_author)
    record_decisions(log, [decision, *_rule_with(decision, why)])
    return decision


def record_decisions(log: Log, records: Sequence[Record]) -> None:
    log.append(records)
    for record in records:
        if isinstance(record, Decision):
            debug("%s %s, why: %s", record.verdict, record.comment.id, record.why)


def decision_on(
    person: str,
    review: str,
    comment: Comment,
    verdict: Verdict,
    why: Ground | None = None,
    reason: str | None = None,
    change_author: str | None = None,
) -> Decision:
    if why and verdict == "accept":
        raise BadInput(f"'{why}' is a ground for rejecting. Give an accept a reason instead.")
    return Decision(
        by=person,
        review=review,
        comment=CommentSnapshot.of(comment),
        verdict=verdict,
        why=None if why == "topic" or why == "files" else why,
        reason=storable_text(reason or "", "reason") or None,
        overruled=comment.state == "held",
        held_by=comment.judgement.held_by,
        change_author=change_author,
    )


def _rule_with(rejection: Decision, why: Ground | None) -> list[ScopedRule]:
    """The rule that a rejection of a topic or a kind of file makes. Undoing the rejection ends it."""
    if why not in ("topic", "files"):
        return []
    from reviewdesk.rules.scope import scope_for

    if not (scope := scope_for(rejection.comment.as_comment(), why)):
        lacks = "has no topic" if why == "topic" else "is in no special kind of file, such as a test"
        raise BadInput(f"That comment {lacks}. Use '--why kind', or 'reviewdesk rules add'.")
    return [ScopedRule(by=rejection.by, scope=scope.key, origin="never", decision=rejection.id)]


def undo(log: Log, person: str, *comment_ids: str) -> Decision:
    """Undo the person's latest decision on a comment, under any of its ids.

    If they have made none, undo what `learn` took from its thread.
    """
    standing = log.standing(comments=comment_ids)
    if not standing:
        raise BadInput(f"No decision stands on comment {comment_ids[0]}. See 'reviewdesk history'.")
    own = [decision for decision in standing if decision.by == person and not decision.link]
    latest = [decision for decision in own if decision.comment.id == own[-1].comment.id]
    chosen = latest or [decision for decision in standing if decision.link] or standing
    for decision in chosen:
        undo_decision(log, person, decision)
    return chosen[-1]


def undo_decision(log: Log, person: str, decision: Decision) -> None:
    """The person's decision before it stands again, unless it was identical."""
    if not may_undo(person, decision):
        raise BadInput(
            f"That decision is {decision.by}'s, and people undo only their own. Decide it yourself."
        )
    undos = []
    for earlier in reversed(log.about(decision.comment.id)):
        if isinstance(earlier, Decision) and earlier.by == decision.by and earlier.at <= decision.at:
            if _content(earlier) != _content(decision):
                break
            undos.append(Undo(by=person, record=earlier.id))
    log.append(undos)
    debug("undo %s %s", decision.verdict, decision.comment.id)


def storable_text(text: str, name: str) -> str:
    """What a person typed, with secrets masked and undecodable bytes replaced."""
    if not text:
        return text
    if len(text) > LONGEST_TEXT:
        raise BadInput(f"The {name} is longer than {counted(LONGEST_TEXT, 'character')}. Shorten it.")
    from reviewdesk.secrets import mask

    return mask(storable(text)).strip()


def _content(decision: Decision) -> tuple[object, ...]:
    return decision.review, decision.verdict, decision.why, decision.reason


class FoundComment(NamedTuple):
    """A comment, with all else that a decision on it needs."""

    log: Log
    person: str
    review: str
    comment: Comment
    change_author: str | None
    team: str | None = None  # Unknown once the cache has lost the comment.


class CommentFinder:
    """Finds a comment by its id alone, from any folder, without loading its review."""

    def __init__(self, config: Config, cache: Cache, cwd: str) -> None:
        self._config = config
        self._cache = cache
        self._cwd = cwd
        self._here = LocalRepository(cwd)
        self._logs: dict[str, Log] = {}
        self.written: dict[Log, list[Record]] = {}  # What `decide` has recorded.

    def find(self, comment_id: str) -> FoundComment:
        name = storable(comment_id)
        if seen := locate(self._cache, name):
            return FoundComment(
                self._log(seen.team),
                self._person(seen),
                seen.review,
                seen.comment,
                seen.change_author,
                seen.team,
            )
        # The cache may forget, but a decided comment is also in its team's log.
        for log in self._readable_logs:
            if made := [record for record in log.about(name) if isinstance(record, Decision)]:
                last = made[-1]
                return FoundComment(
                    log, self._here.person, last.review, last.comment.as_comment(), last.change_author
                )
        raise BadInput(f"No comment has the id '{name[:40]}'. 'reviewdesk review' prints each comment's id.")

    def decide(self, requests: Iterable[DecisionRequest]) -> list[Decision | BadInput]:
        """Return each request's decision once it is on disk, or why it was refused."""
        results: list[Decision | BadInput] = []
        by_log: dict[Log, list[Record]] = {}
        for request in requests:
            try:
                log, decision = self.decision_for(request)
                records: list[Record] = [decision, *_rule_with(decision, request.why)]
            except BadInput as refusal:
                results.append(refusal)
            else:
                results.append(decision)
                by_log.setdefault(log, []).extend(records)
        for log, records in by_log.items():
            record_decisions(log, records)
            self.written.setdefault(log, []).extend(records)
        for log, records in by_log.items():
            if len(records) >= _BULK_DECISIONS:
                log.totals()
        return results

    def decision_for(self, request: DecisionRequest) -> tuple[Log, Decision]:
        """The record, not yet written, and the log that it belongs in."""
        log, person, review, comment, author, team = self.find(request.id)
        reason = storable_text(request.reason or "", "reason")
        reason = reason and self.without_known_secrets(reason, team, review, comment)
        return log, decision_on(person, review, comment, request.verdict, request.why, reason, author)

    def without_known_secrets(self, text: str, team: str | None, review: str, comment: Comment) -> str:
        """A bare password looks like any other word, so it is recognised by its fingerprint."""
        from reviewdesk.secrets import mask_spans
        from reviewdesk.secrets.known import find_by_fingerprint

        known = secret_fingerprints(self._cache, team, review) if team else set()
        if comment.traits.finds_secrets and comment.anchor.secret:
            known.add(comment.anchor.secret)
        return mask_spans(text, find_by_fingerprint(text, known)) if known else text

    def _log(self, team: str) -> Log:
        if team not in self._logs:
            self._logs[team] = open_log(self._config, team)
        return self._logs[team]

    def _person(self, seen: LocatedComment) -> str:
        """Git's email may differ by repository. Outside the team's, use the one that ran the review."""
        if seen.person == self._here.person or (self._here.common and seen.team == self._team_here):
            return self._here.person
        return seen.person

    @cached_property
    def _team_here(self) -> str:
        return current_team(self._config, cwd=self._cwd)

    @cached_property
    def _readable_logs(self) -> list[Log]:
        """One team's log from a newer release is no reason to leave the others unsearched."""
        logs, refusals = [], []
        for log in every_log(self._config.home):
            try:
                log.totals()
                logs.append(log)
            except Unavailable as refusal:
                refusals.append(refusal)
        if refusals and not logs:
            raise refusals[0]
        return logs
