"""What each record says on which topic, and when that adds up to a rule.

A topic is what a rule can be about: a category, an analyzer's check, one problem, or a written rule.
"""

import zlib
from collections.abc import Iterable
from typing import Literal, NamedTuple

from reviewdesk.core.comment import ADVICE, CATEGORIES, CHECK, DEFECTS, SECRETS
from reviewdesk.core.cues import reads_as
from reviewdesk.core.records import Decision, Effect, Record, RuleRemoval, Subject, WrittenRule

Say = Literal["accept", "reject", "never", "write", "remove"]

WINDOW = 60  # Older votes have faded too far to matter.
ENOUGH = 6  # This many votes one way, and none the other, always make a rule.
_FADING = 0.95  # What is left of a vote's weight after each later vote on its topic.
_LIFTS_BELOW = 0.6  # A rule stands while this share of the weight agrees with it.
_LEARNT, _OVERRULING = 0.5, 2.0


class Vote(NamedTuple):
    topic: str
    say: Say
    weight: float = 1.0
    record: str = ""


class Outcome(NamedTuple):
    effect: Effect
    votes: tuple[Vote, ...]  # The "never this kind" votes that it rests on, else the last that agreed.


def votes_of(record: Record) -> list[Vote]:
    if isinstance(record, WrittenRule):
        return [Vote(short_hash(record.id), "write", record=record.id)]
    if isinstance(record, RuleRemoval):
        return [Vote(topic_of(record.rule), "remove", record=record.id)]
    if not isinstance(record, Decision):
        return []
    cast = _for(record) if record.verdict == "accept" else _against(record)
    scale = _LEARNT if record.link else 1.0
    return [vote._replace(weight=vote.weight * scale, record=record.id) for vote in cast]


def rule_id(topic: str, effect: Effect) -> str:
    return f"{'no' if effect == 'hold' else 'keep'}-{topic}"


def topic_of(rule: str) -> str:
    return rule.partition("-")[2]


def short_hash(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def count(topic: str, votes: Iterable[Vote], share: float) -> Outcome | None:
    """Go through a topic's votes, oldest first. `share` is its part of all the team's votes."""
    weights = {"hold": 0.0, "favour": 0.0}
    outcome: Outcome | None = None
    streak = 0.0
    for vote in votes:
        side: Effect = "favour" if vote.say == "accept" else "hold"
        weights = {effect: weight * _FADING for effect, weight in weights.items()}
        weights[side] += vote.weight
        streak += vote.weight
        demands = tuple(cast for cast in outcome.votes if cast.say == "never") if outcome else ()
        if vote.say == "remove":
            weights, outcome, streak = dict.fromkeys(weights, 0.0), None, 0.0
        elif vote.say == "never":
            weights = {"hold": max(weights["hold"], ENOUGH), "favour": 0.0}
            outcome = Outcome("hold", (*demands, vote))
        elif outcome and outcome.effect == side:
            outcome = Outcome(side, demands or (vote,))
        elif outcome and weights[outcome.effect] < _LIFTS_BELOW * sum(weights.values()):
            outcome = None
        elif not outcome and _may_be_voted(topic, side):
            total = sum(weights.values())
            unanimous = total == weights[side] and streak >= ENOUGH
            if unanimous or (streak >= ENOUGH and _is_convincing(weights[side], total, share)):
                outcome = Outcome(side, (vote,))
    return outcome


def _may_be_voted(topic: str, effect: Effect) -> bool:
    # A run of wrong bug reports says that the model is weak, not that the team stopped caring.
    return topic in (ADVICE if effect == "hold" else CATEGORIES)


def _is_convincing(agreeing: float, total: float, share: float) -> bool:
    """Whether a majority is beyond chance. Held comments get no votes, so a common kind needs more."""
    caution = 1.0 + 3.0 * share  # In standard deviations.
    return bool(agreeing - total / 2 >= caution * total**0.5 / 2) and agreeing >= 0.7 * total


def _for(accept: Decision) -> list[Vote]:
    votes = [Vote(topic_of(accept.held_by), "accept", _OVERRULING)] if accept.held_by else []
    comment = accept.comment
    if comment.category is None or any(vote.topic == comment.category for vote in votes):
        return votes
    # Wanting a bug that was labelled as style is no vote for style.
    kind = reads_as(comment.category, comment.message) or comment.category
    return [*votes, Vote(kind, "accept")] if all(vote.topic != kind for vote in votes) else votes


def _against(rejection: Decision) -> list[Vote]:
    comment = rejection.comment
    if rejection.why in ("wrong", "once"):
        return []
    says: dict[str, Say] = {comment.category: "reject"} if comment.category else {}
    if rejection.why == "kind" and not rejection.link and comment.source != SECRETS:
        says[_kind_of(comment)] = "never"
    return [Vote(topic, say) for topic, say in says.items()]


def analyzer_code(comment: Subject) -> str | None:
    """A failing check's code names the error, not a check that could be switched off."""
    return None if comment.source == CHECK else comment.rule_code


def _kind_of(comment: Subject) -> str:
    if code := analyzer_code(comment):
        return f"check-{code.lower()}"
    if comment.category and comment.category not in DEFECTS:
        return comment.category
    return f"problem-{short_hash(comment.message)}"
