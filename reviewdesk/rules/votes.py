"""The votes that each record casts, and when they add up to a rule.

A vote is on a rule key, which names what a rule can be about: a category ("docs"), an analyzer's check
("check-f401"), one problem ("problem-" and a hash), or a written rule (the hash of its record's id).
"""

import zlib
from collections.abc import Iterable, Sequence
from math import sqrt
from typing import Literal, NamedTuple

from reviewdesk.comments.comment import ADVICE, CATEGORIES, DEFECTS
from reviewdesk.comments.records import CommentSnapshot, Decision, Effect, Record, RuleRemoval, WrittenRule
from reviewdesk.rules.classify import reads_as

VoteKind = Literal["accept", "reject", "never", "write", "remove"]

WINDOW = 60  # Older votes weigh too little to matter.
# How many votes of each kind `lasting_votes` needs from before the window.
LASTING: dict[VoteKind, int] = {"write": 1, "remove": 1, "never": 1, "accept": 2}
UNANIMOUS_VOTES = 6  # This many votes one way, and none the other, always make a rule.
_DECAY = 0.95  # What is left of a vote's weight after each later vote on its key.
_FORMS_AT = 0.7  # Mixed votes make a rule when this share of their weight agrees.
_MIN_WEIGHT = 4.5  # About five fresh votes.
_LIFTS_BELOW = 0.65  # A rule stands while this share of the weight agrees with it.
_THREAD_WEIGHT = 0.5  # A decision that was learnt from a thread.
_OVERRULE_WEIGHT = 2.0  # Accepting a comment that a rule held.


class Vote(NamedTuple):
    rule_key: str
    kind: VoteKind
    weight: float = 1.0
    mislabelled: bool = False  # The comment was labelled as advice, and reads like a defect.
    record: str = ""


class VoteResult(NamedTuple):
    effect: Effect
    votes: tuple[Vote, ...]  # The "never this kind" votes that it rests on, else the last that agreed.


def votes_of(record: Record) -> list[Vote]:
    if isinstance(record, WrittenRule):
        return [Vote(text_key(record.id), "write", record=record.id)]
    if isinstance(record, RuleRemoval):
        return [Vote(rule_key_of(record.rule), "remove", record=record.id)]
    if not isinstance(record, Decision):
        return []
    cast = _accept_votes(record) if record.verdict == "accept" else _reject_votes(record)
    scale = _THREAD_WEIGHT if record.link else 1.0
    return [vote._replace(weight=vote.weight * scale, record=record.id) for vote in cast.values()]


def rule_id(rule_key: str, effect: Effect) -> str:
    return f"{'no' if effect == 'hold' else 'keep'}-{rule_key}"


def rule_key_of(rule: str) -> str:
    return rule.partition("-")[2]


def text_key(text: str) -> str:
    """Part of stored rule ids, so it must never change."""
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def lasting_votes(old: Sequence[Vote]) -> list[Vote]:
    """What still counts from before the window: writes, removals, and a "never" with one accept at most."""
    accepts_since = 0
    kept = []
    for vote in reversed(old):
        accepts_since += vote.kind == "accept"
        if vote.kind in ("write", "remove") or (vote.kind == "never" and accepts_since <= 1):
            kept.append(vote)
    return kept[::-1]


def count_votes(rule_key: str, votes: Iterable[Vote], share: float) -> VoteResult | None:
    """Count the votes on one key, oldest first. `share` is its part of all the team's votes."""
    counter = _VoteCounter(rule_key, share)
    for vote in votes:
        if vote.kind == "remove":
            counter = _VoteCounter(rule_key, share)
        elif vote.kind != "write":
            counter.add(vote)
    return counter.result


class _VoteCounter:
    def __init__(self, rule_key: str, share: float) -> None:
        self._rule_key, self._share = rule_key, share
        self._cast = {"hold": 0.0, "favour": 0.0}
        self._decayed = {"hold": 0.0, "favour": 0.0}
        self.result: VoteResult | None = None

    def add(self, vote: Vote) -> None:
        side: Effect = "favour" if vote.kind == "accept" else "hold"
        current = self.result
        agrees = current is not None and current.effect == side
        self._cast[side] += vote.weight
        # Wanting a bug that was labelled as style says nothing about style.
        if agrees or not vote.mislabelled:
            self._decayed = {effect: weight * _DECAY for effect, weight in self._decayed.items()}
            self._decayed[side] += vote.weight
        nevers = current.votes if current and current.votes[0].kind == "never" else ()
        if vote.kind == "never":
            self._decayed = {"hold": max(self._decayed["hold"], UNANIMOUS_VOTES), "favour": 0.0}
            self.result = VoteResult("hold", (*nevers, vote))
        elif agrees:
            self.result = VoteResult(side, nevers or (vote,))
        elif current is None:
            self.result = VoteResult(side, (vote,)) if self._forms_rule(side) else None
        elif self._decayed[current.effect] < _LIFTS_BELOW * sum(self._decayed.values()):
            self.result = None

    def _forms_rule(self, side: Effect) -> bool:
        if self._cast[side] < UNANIMOUS_VOTES or not _votes_may_decide(self._rule_key, side):
            return False
        if self._cast[side] == sum(self._cast.values()):
            return True
        agreeing, total = self._decayed[side], sum(self._decayed.values())
        # Held comments get no votes, so a wrong rule lasts. A common category needs a clearer majority.
        deviations = min(1.0 + 4.0 * self._share, 2.375)
        beyond_chance = agreeing - total / 2 >= deviations * sqrt(total) / 2
        return total >= _MIN_WEIGHT and agreeing >= _FORMS_AT * total and beyond_chance


def _votes_may_decide(rule_key: str, effect: Effect) -> bool:
    # A run of wrong bug reports says that the model is weak, not that the team stopped caring.
    return rule_key in (ADVICE if effect == "hold" else CATEGORIES)


def _accept_votes(accept: Decision) -> dict[str, Vote]:
    votes = _category_vote(accept.comment, "accept")
    if accept.held_by:
        rule_key = rule_key_of(accept.held_by)
        votes[rule_key] = Vote(rule_key, "accept", _OVERRULE_WEIGHT)
    return votes


def _reject_votes(rejection: Decision) -> dict[str, Vote]:
    comment = rejection.comment
    votes = {} if rejection.why in ("wrong", "once") else _category_vote(comment, "reject")
    if rejection.why == "kind" and not rejection.link and not comment.traits.finds_secrets:
        rule_key = _never_key(comment)
        votes[rule_key] = Vote(rule_key, "never")
    return votes


def _category_vote(comment: CommentSnapshot, kind: VoteKind) -> dict[str, Vote]:
    if (label := comment.category) is None:
        return {}
    mislabelled = label in ADVICE and reads_as(label, comment.message) in DEFECTS
    return {label: Vote(label, kind, mislabelled=mislabelled)}


def analyzer_code(comment: CommentSnapshot) -> str | None:
    """None for a failing check: its code names the error, not a lint that could be switched off."""
    return None if comment.traits.runs_code else comment.rule_code


def _never_key(comment: CommentSnapshot) -> str:
    """What "never this kind" is about. For a defect that is one problem, never the whole category."""
    if code := analyzer_code(comment):
        return f"check-{code.lower()}"
    if comment.category and comment.category not in DEFECTS:
        return comment.category
    return f"problem-{text_key(comment.message)}"
