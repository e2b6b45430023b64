"""The gate and the rules for one review."""

from collections.abc import Iterable

from reviewdesk.comments.records import Decision, FixRecord
from reviewdesk.diff.target import Target
from reviewdesk.rules.gate import Gate
from reviewdesk.rules.rule import Rule
from reviewdesk.rules.rule_text import by_importance, repository_rules
from reviewdesk.rules.rulebook import Rulebook
from reviewdesk.store.log.log import Log


def gate_for(log: Log, target: Target, person: str, paths: Iterable[str], *, learning: bool = True) -> Gate:
    """A gate for comments on these paths, by the log as it is now."""
    files = (file for path in paths for file in target.diff.at(path))
    old_paths = {file.path: file.old_path for file in files if file.status == "renamed"}
    rulebook = Rulebook(rules_for(log, target)) if learning else None

    def fixed_since(decision: Decision) -> bool:
        later = (record for record in log.about(decision.comment.id) if record.at > decision.at)
        return any(isinstance(record, FixRecord) and not record.amends for record in later)

    return Gate(person, target.review, log.past_decisions(), rulebook, old_paths, fixed_since)


def rules_for(log: Log, target: Target) -> list[Rule]:
    """The log's rules and the repository's, most important first."""
    asked = repository_rules(target.policy.rules)
    return by_importance([*log.rules(), *asked]) if asked else log.rules()
