"""Making rules and their text: from votes, from a written record, or from the repository's settings."""

from collections.abc import Callable, Iterable, Sequence

from reviewdesk.comments.comment import ADVICE, CATEGORIES, Category
from reviewdesk.comments.records import Decision, Effect, Record, WrittenRule
from reviewdesk.comments.word_overlap import cut_to, without_addresses
from reviewdesk.diff.target import RepositoryRule
from reviewdesk.rules.rule import Rule, Tally
from reviewdesk.rules.votes import Vote, analyzer_code, count_votes, rule_id, text_key
from reviewdesk.text import one_line

_QUOTE_LENGTH = 300


def rule_from_votes(
    rule_key: str, votes: Sequence[Vote], tally: Tally, share: float, find: Callable[[str], Record]
) -> Rule | None:
    """The rule that the latest votes on one key make, if any. `votes` are oldest first."""
    if written := next((vote for vote in votes if vote.kind == "write"), None):
        removed = any(vote.kind == "remove" for vote in votes)
        record = find(written.record)
        return written_rule(record, tally) if isinstance(record, WrittenRule) and not removed else None
    if (result := count_votes(rule_key, votes, share)) is None:
        return None
    decisions = [record for vote in result.votes if isinstance(record := find(vote.record), Decision)]
    last = decisions[-1]
    category = next((known for known in CATEGORIES if known == rule_key), None)
    rule = Rule(rule_id(rule_key, result.effect), "", result.effect, "votes", category, *tally)
    rule = rule._replace(by=last.by, at=last.at.isoformat())
    if result.votes[-1].kind != "never":
        return rule._replace(text=plain_text(result.effect, category))
    code = None if category else analyzer_code(last.comment)
    rule = rule._replace(
        origin="never",
        category=last.comment.category,
        rule_code=code,
        problem=None if category or code else last.comment.message,
        backers=tuple(sorted({decision.by for decision in decisions})),
    )
    reason = next((decision.reason for decision in reversed(decisions) if decision.reason), None)
    text = _never_text(rule, last)
    return rule._replace(text=f"{text.removesuffix('.')}. Reason: {_quoted(reason)}" if reason else text)


def written_rule(record: WrittenRule, tally: Tally) -> Rule:
    return Rule(
        rule_id(text_key(record.id), record.effect),
        without_addresses(one_line(record.text)),
        record.effect,
        "written",
        record.category,
        *tally,
        paths=record.paths,
        by=record.by,
        at=record.at.isoformat(),
        rule_code=record.rule_code,
        problem=record.problem,
        backers=(record.by,),
    )


def repository_rules(configured: Iterable[RepositoryRule]) -> list[Rule]:
    """A repository's files are written by strangers, so they may mute advice but no kind of defect."""
    rules = []
    for rule in configured:
        effect: Effect = "hold" if rule.effect == "hold" else "favour"
        category = next((known for known in CATEGORIES if known == rule.category), None)
        if effect == "favour" or category is None or category in ADVICE:
            text = _quoted(rule.text) or plain_text(effect, category)
            name = rule_id(text_key(_id_text(rule)), effect)
            rules.append(Rule(name, text, effect, "repository", category, paths=rule.paths))
    return rules


def by_importance(rules: Iterable[Rule]) -> list[Rule]:
    """The order in which rules fill a prompt's budget: broad before narrow, and then the newest."""
    newest = sorted(rules, key=lambda rule: (rule.at or "", rule.id), reverse=True)
    return sorted(newest, key=_rank)


def plain_text(effect: Effect, category: Category | None) -> str:
    if effect == "hold":
        return f"The team rejects {category} comments: do not raise them."
    return f"The team accepts {category} comments: keep raising {category} problems."


def _id_text(rule: RepositoryRule) -> str:
    """Records name a repository's rule by the hash of this text, so it must never change."""
    return (
        f"RepositoryRule(text={rule.text!r}, category={rule.category!r}, "
        f"effect={rule.effect!r}, paths={rule.paths!r})"
    )


def _rank(rule: Rule) -> int:
    if rule.rule_code:  # The gate holds these exactly, and a model never writes them.
        return 5
    if rule.problem:
        return 4
    if rule.origin in ("votes", "never"):
        return 0 if rule.effect == "hold" else 3
    return 1 if rule.origin == "written" else 2


def _never_text(rule: Rule, decision: Decision) -> str:
    example = _quoted(decision.comment.message).removesuffix(".")
    if rule.rule_code:
        return f'Never raise {_quoted(rule.rule_code)}, as in "{example}"'
    if rule.problem:
        return f'Never raise problems like "{example}"'
    return f"The team never wants {rule.category} comments: do not raise them."


def _quoted(text: str) -> str:
    return cut_to(without_addresses(one_line(text[: 4 * _QUOTE_LENGTH])), _QUOTE_LENGTH)
