"""What each record says on which topic, and when that adds up to a rule.

A topic is what a rule can be about: a category, an analyzer's check, one problem, or a written rule.
"""

import zlib
from collections.abc import Iterable, Sequence
from math import sqrt
from typing import Literal, NamedTuple

from reviewdesk.comments.comment import ADVICE, CATEGORIES, DEFECTS
from reviewdesk.comments.records import CommentSnapshot, Decision, Effect, Record, RuleRemoval, WrittenRule
from reviewdesk.rules.classify import reads_as

VoteKind = Literal["accept", "reject", "never", "write", "remove"]

WINDOW = 60  # Older votes have faded too far to matter.
# Of the votes before the window, `unfaded` needs so many of the latest of each kind.
LASTING: dict[VoteKind, int] = {"write": 1, "remove": 1, "never": 1, "accept": 2}
ENOUGH = 6  # This many votes one way, and none the other, always make a rule.
_FADING = 0.95  # What is left of a vote's weight after each later vote on its topic.
_FORMS_AT = 0.7  # Mixed votes make a rule when this share of their weight agrees.
_LEAST_WEIGHT = 4.5  # About five fresh votes.
_LIFTS_BELOW = 0.65  # A rule stands while this share of the weight agrees with it.
_LEARNT, _OVERRULING = 0.5, 2.0


class Vote(NamedTuple):
    topic: str
    say: VoteKind
    weight: float = 1.0
    mislabelled: bool = False  # The comment was labelled as advice, and reads like a defect.
    record: str = ""


class VoteResult(NamedTuple):
    effect: Effect
    votes: tuple[Vote, ...]  # The "never this kind" votes that it rests on, else the last that agreed.


def votes_of(record: Record) -> list[Vote]:
    if isinstance(record, WrittenRule):
        return [Vote(short_hash(record.id), "write", record=record.id)]
    if isinstance(record, RuleRemoval):
        return [Vote(rule_key_of(record.rule), "remove", record=record.id)]
    if not isinstance(record, Decision):
        return []
    cast = _for(record) if record.verdict == "accept" else _against(record)
    scale = _LEARNT if record.link else 1.0
    return [vote._replace(weight=vote.weight * scale, record=record.id) for vote in cast.values()]


def rule_id(topic: str, effect: Effect) -> str:
    return f"{'no' if effect == 'hold' else 'keep'}-{topic}"


def rule_key_of(rule: str) -> str:
    return rule.partition("-")[2]


def short_hash(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def unfaded(old: Sequence[Vote]) -> list[Vote]:
    """What still counts from before the window: a person's word, and a "never" with one accept at most."""
    accepts_since = 0
    kept = []
    for vote in reversed(old):
        accepts_since += vote.say == "accept"
        if vote.say in ("write", "remove") or (vote.say == "never" and accepts_since <= 1):
            kept.append(vote)
    return kept[::-1]


def count(topic: str, votes: Iterable[Vote], share: float) -> VoteResult | None:
    """Go through a topic's votes, oldest first. `share` is its part of all the team's votes."""
    poll = _Poll(topic, share)
    for vote in votes:
        if vote.say == "remove":
            poll = _Poll(topic, share)
        elif vote.say != "write":
            poll.take(vote)
    return poll.outcome


class _Poll:
    def __init__(self, topic: str, share: float) -> None:
        self._topic, self._share = topic, share
        self._cast = {"hold": 0.0, "favour": 0.0}
        self._faded = {"hold": 0.0, "favour": 0.0}
        self.outcome: VoteResult | None = None

    def take(self, vote: Vote) -> None:
        side: Effect = "favour" if vote.say == "accept" else "hold"
        standing = self.outcome
        agrees = standing is not None and standing.effect == side
        self._cast[side] += vote.weight
        # Wanting a bug that was labelled as style says nothing about style.
        if agrees or not vote.mislabelled:
            self._faded = {effect: weight * _FADING for effect, weight in self._faded.items()}
            self._faded[side] += vote.weight
        demands = standing.votes if standing and standing.votes[0].say == "never" else ()
        if vote.say == "never":
            self._faded = {"hold": max(self._faded["hold"], ENOUGH), "favour": 0.0}
            self.outcome = VoteResult("hold", (*demands, vote))
        elif agrees:
            self.outcome = VoteResult(side, demands or (vote,))
        elif standing is None:
            self.outcome = VoteResult(side, (vote,)) if self._convinces(side) else None
        elif self._faded[standing.effect] < _LIFTS_BELOW * sum(self._faded.values()):
            self.outcome = None

    def _convinces(self, side: Effect) -> bool:
        if self._cast[side] < ENOUGH or not _may_be_voted(self._topic, side):
            return False
        if self._cast[side] == sum(self._cast.values()):
            return True
        agreeing, total = self._faded[side], sum(self._faded.values())
        # A held comment gets no votes, so the commoner its kind, the further beyond chance the majority.
        deviations = min(1.0 + 4.0 * self._share, 2.375)
        beyond_chance = agreeing - total / 2 >= deviations * sqrt(total) / 2
        return total >= _LEAST_WEIGHT and agreeing >= _FORMS_AT * total and beyond_chance


def _may_be_voted(topic: str, effect: Effect) -> bool:
    # A run of wrong bug reports says that the model is weak, not that the team stopped caring.
    return topic in (ADVICE if effect == "hold" else CATEGORIES)


def _for(accept: Decision) -> dict[str, Vote]:
    votes = _on_category(accept.comment, "accept")
    if accept.held_by:
        topic = rule_key_of(accept.held_by)
        votes[topic] = Vote(topic, "accept", _OVERRULING)
    return votes


def _against(rejection: Decision) -> dict[str, Vote]:
    comment = rejection.comment
    votes = {} if rejection.why in ("wrong", "once") else _on_category(comment, "reject")
    if rejection.why == "kind" and not rejection.link and not comment.traits.finds_secrets:
        topic = _kind_of(comment)
        votes[topic] = Vote(topic, "never")
    return votes


def _on_category(comment: CommentSnapshot, say: VoteKind) -> dict[str, Vote]:
    if (label := comment.category) is None:
        return {}
    mislabelled = label in ADVICE and reads_as(label, comment.message) in DEFECTS
    return {label: Vote(label, say, mislabelled=mislabelled)}


def analyzer_code(comment: CommentSnapshot) -> str | None:
    """A failing check's code names the error, not a check that could be switched off."""
    return None if comment.traits.runs_code else comment.rule_code


def _kind_of(comment: CommentSnapshot) -> str:
    if code := analyzer_code(comment):
        return f"check-{code.lower()}"
    if comment.category and comment.category not in DEFECTS:
        return comment.category
    return f"problem-{short_hash(comment.message)}"
