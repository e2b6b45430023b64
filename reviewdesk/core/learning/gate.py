"""Holds a comment back, always with a cause that the reader can check and overrule."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from reviewdesk.core.comment import DEFECTS, OWN, SECRETS, Comment, State
from reviewdesk.core.learning.cues import reads_as
from reviewdesk.core.learning.rulebook import Rulebook
from reviewdesk.core.records import Decision, Subject, storable
from reviewdesk.core.rule import Rule
from reviewdesk.core.text import one_line
from reviewdesk.core.wording import same_problem

NEAREST = 50  # How many of the latest decisions on a piece of code a comment is compared with.
_WHY = {"wrong": " as wrong", "kind": " as a kind never to raise", "once": " just that once", None: ""}


class Precedents(Protocol):
    """Standing decisions, oldest first."""

    def on_comment(self, comment: str) -> Sequence[Decision]: ...

    def on_code(self, place: str) -> Sequence[Decision]:
        """The `NEAREST` latest ones at a `place_of`."""


class Judgement(NamedTuple):
    state: State = "open"
    held_because: str | None = None
    held_by: str | None = None
    remark: str | None = None
    siblings: tuple[str, ...] = ()  # Those that it stood for when it was decided.


def place_of(path: str, comment: Comment | Subject) -> str:
    """Name a piece of code so that it is found again after it moved, was indented or grew into a range."""
    first_line = comment.code.strip().partition("\n")[0]
    return storable(f"{path}\n{comment.occurrence}\n{''.join(first_line[:400].split())}")


class Gate(NamedTuple):
    person: str
    review: str
    precedents: Precedents
    rulebook: Rulebook | None  # None switches the learning off.
    old_paths: Mapping[str, str] = {}  # Of renamed files.
    fixed_since: Callable[[Decision], bool] = lambda decision: False

    def judge(self, comment: Comment) -> Comment:
        found = self._judgement(comment)
        if comment.rule_code and found.state != "open":
            same = self.precedents.on_comment(comment.id)
            found = found._replace(siblings=tuple(key for made in same for key in made.comment.siblings))
        if found == (comment.state, comment.held_because, comment.held_by, comment.remark, comment.siblings):
            return comment
        return comment._replace(**found._asdict())

    def _judgement(self, comment: Comment) -> Judgement:
        same = self.precedents.on_comment(comment.id)
        mine = next((decision for decision in same if self._is_mine(decision)), None)
        if mine and mine.verdict == "accept" and comment.exact_repeats and self.fixed_since(mine):
            return Judgement(remark=f"Fixed before, and back again. {_told(mine, comment)}")
        if mine and mine.review == self.review:
            return Judgement("accepted" if mine.verdict == "accept" else "rejected")
        if comment.source == OWN:
            return Judgement("accepted")
        learnt = self._from_memory(comment, same, self.rulebook) if self.rulebook else Judgement()
        if learnt.state != "open":
            return learnt
        if comment.unplaced and not comment.is_vital:
            return Judgement("held", "Its quoted code is nowhere in this file's diff.")
        if comment.withdrawn:
            return Judgement("held", "The code around it changed, and the model did not raise it again.")
        return learnt

    def _from_memory(self, comment: Comment, same: Sequence[Decision], rulebook: Rulebook) -> Judgement:
        """The particular wins over the general, and my own word over a teammate's."""
        paths = {comment.path, self.old_paths.get(comment.path, comment.path)}
        near = [
            decision
            for path in paths
            for decision in self.precedents.on_code(place_of(path, comment))
            if decision.comment.id != comment.id and _on_same_code(decision.comment, comment)
        ]
        alike = [*same, *(decision for decision in near if _speaks_for(decision, comment))]
        alike.sort(key=lambda decision: (_is_same(decision.comment, comment), decision.at, decision.id))
        rule = rulebook.holding(comment)
        if mine := [decision for decision in alike if self._is_mine(decision)]:
            return _from_mine(mine[-1], comment, rule)
        if alike:
            return _from_teammates(alike, comment, rule)
        return self._from_rule(rule, comment) if rule else Judgement()

    def _is_mine(self, decision: Decision) -> bool:
        """What was read into my reaction on a thread is a guess, and must never get a comment posted."""
        return decision.by == self.person and not decision.link

    def _from_rule(self, rule: Rule, comment: Comment) -> Judgement:
        if comment.is_vital and self.person not in rule.backers:
            return Judgement(remark=f"Shown despite a teammate's rule: {_cited(rule)}")
        return Judgement("held", f"Rule: {_cited(rule)}", rule.id)


def _from_mine(decision: Decision, comment: Comment, rule: Rule | None) -> Judgement:
    if decision.verdict == "reject":
        return Judgement("held", _told(decision, comment), rule.id if rule else None)
    if _is_same(decision.comment, comment):
        return Judgement("accepted")
    return Judgement(remark=_told(decision, comment))


def _from_teammates(alike: Sequence[Decision], comment: Comment, rule: Rule | None) -> Judgement:
    latest = list({decision.by: decision for decision in alike}.values())
    rejections = [decision for decision in latest if decision.verdict == "reject"]
    told = _told((rejections or latest)[-1], comment)
    # An author must not be able to hide a defect from their reviewer, also by relabelling it.
    is_defect = comment.is_vital or (comment.category or reads_as(None, comment.message)) in DEFECTS
    if is_defect or comment.source == SECRETS or len(rejections) < len(latest):
        return Judgement(remark=told)
    return Judgement("held", told, rule.id if rule else None)


def _on_same_code(earlier: Subject, comment: Comment) -> bool:
    """Two ranges may start with a line as common as `try:`, and part ways after it."""
    shorter, longer = sorted(("".join(text.split()) for text in (earlier.code, comment.code)), key=len)
    return longer.startswith(shorter)


def _is_same(earlier: Subject, comment: Comment) -> bool:
    """On the same code. The id differs after the file or the team was renamed."""
    return earlier.id == comment.id or (earlier.source, earlier.message) == (comment.source, comment.message)


def _speaks_for(decision: Decision, comment: Comment) -> bool:
    """Whether a decision on the same code is also one on this comment."""
    earlier = decision.comment
    if _is_same(earlier, comment):
        return True
    if decision.why == "once" or comment.source == SECRETS:
        return False
    if comment.is_vital and earlier.category not in DEFECTS and earlier.severity != "critical":
        return False  # Turning down advice says nothing about a danger on the same line.
    if earlier.rule_code and comment.rule_code and earlier.source == comment.source:
        return earlier.rule_code == comment.rule_code and same_problem(earlier.message, comment.message)
    return same_problem(earlier.message, comment.message)


def _told(decision: Decision, comment: Comment) -> str:
    earlier = decision.comment
    what = "this" if _is_same(earlier, comment) else f'"{one_line(earlier.message[:120])}"'
    text = f"{decision.by} {decision.verdict}ed {what}{_WHY[decision.why]} on {decision.at.date()}"
    return one_line(f"{text}: {decision.reason}" if decision.reason else f"{text}.")


def _cited(rule: Rule) -> str:
    return f"{rule.text} ({rule.id}; {one_line(rule.basis)})"
