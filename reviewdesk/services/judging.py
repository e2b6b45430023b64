"""The gate and the rules for one review."""

from collections.abc import Iterable

from reviewdesk.core.learning.gate import Gate
from reviewdesk.core.learning.rulebook import Rulebook
from reviewdesk.core.learning.rules import by_importance, repository_rules
from reviewdesk.core.records import Decision, Experience
from reviewdesk.core.rule import Rule
from reviewdesk.core.target import Target
from reviewdesk.services.ports.log import Log


def gate_for(log: Log, target: Target, person: str, paths: Iterable[str], *, learning: bool = True) -> Gate:
    """A gate for comments on these paths, by the log as it is now."""
    files = (file for path in paths for file in target.diff.at(path))
    old_paths = {file.path: file.old_path for file in files if file.status == "renamed"}
    rulebook = Rulebook(rules_for(log, target)) if learning else None

    def fixed_since(decision: Decision) -> bool:
        later = (record for record in log.about(decision.comment.id) if record.at > decision.at)
        return any(isinstance(record, Experience) and not record.amends for record in later)

    return Gate(person, target.review, log.precedents(), rulebook, old_paths, fixed_since)


def rules_for(log: Log, target: Target) -> list[Rule]:
    """The log's rules and the repository's, most important first."""
    asked = repository_rules(target.policy.rules)
    return by_importance([*log.rules(), *asked]) if asked else log.rules()
