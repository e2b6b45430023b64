"""Finds the rule that holds a comment."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache

from reviewdesk.comments.comment import DEFECTS, Category, Comment
from reviewdesk.comments.records import Effect
from reviewdesk.comments.word_overlap import ANYWHERE, overlap, words
from reviewdesk.diff.skips import matches
from reviewdesk.rules.classify import reads_as
from reviewdesk.rules.rule import Rule


class Rulebook:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self._on_category: dict[Category | None, list[Rule]] = defaultdict(list)
        self._on_code: dict[str, list[Rule]] = defaultdict(list)
        self._on_problem: dict[str, list[Rule]] = defaultdict(list)
        for rule in rules:
            if rule.rule_code:
                self._on_code[rule.rule_code.lower()].append(rule)
            elif rule.problem:
                self._on_problem[rule.problem].append(rule)
            elif rule.category:
                self._on_category[rule.category].append(rule)
        self._problems_like = _problem_finder(tuple(self._on_problem))

    def holding(self, comment: Comment) -> Rule | None:
        if comment.traits.finds_secrets:
            return None
        narrow = [*self._on_code.get((comment.rule_code or "").lower(), ())]
        for problem in self._problems_like(comment.message):
            rules = self._on_problem[problem]
            narrow += [
                rule for rule in rules if not comment.is_protected or rule.category == comment.category
            ]
        if rule := _strongest(narrow, comment.path):
            return rule if rule.effect == "hold" else None
        # A rule that was made from nits says nothing about a serious problem in the same category.
        rule = None if comment.is_serious else self._category_rule(comment.category, comment.path, "hold")
        if rule is None or reads_as(comment.category, comment.message) == "security":
            return None
        return None if rule.origin == "votes" and self._reads_as_wanted(comment) else rule

    def _category_rule(self, category: Category | None, path: str, effect: Effect) -> Rule | None:
        rule = _strongest(self._on_category.get(category, ()), path)
        return rule if rule and rule.effect == effect else None

    def _reads_as_wanted(self, comment: Comment) -> bool:
        """Defects are wanted unless a rule says otherwise; advice only if one says so."""
        kind = reads_as(comment.category, comment.message)
        if kind in DEFECTS:
            return not self._category_rule(kind, comment.path, "hold")
        return bool(self._category_rule(kind, comment.path, "favour"))


def _strongest(rules: Iterable[Rule], path: str) -> Rule | None:
    """A rule for certain paths wins over a general one, a person's over votes, and then the newest."""
    covering = (rule for rule in rules if not rule.paths or matches(rule.paths, path))
    return max(covering, key=_strength, default=None)


def _strength(rule: Rule) -> tuple[bool, bool, str]:
    return bool(rule.paths), rule.origin != "votes", rule.at or ""


@lru_cache(maxsize=2)
def _problem_finder(problems: tuple[str, ...]) -> Callable[[str], list[str]]:
    """Finds the problems that a message resembles. Cached: each key press checks every comment again."""
    sizes = []
    having: dict[str, list[int]] = defaultdict(list)
    for number, stems in enumerate(map(words, problems)):
        sizes.append(len(stems))
        for stem in stems:
            having[stem].append(number)

    @lru_cache(maxsize=8192)
    def like(message: str) -> list[str]:
        stems = words(message) if problems else frozenset()
        shared: Counter[int] = Counter()
        for stem in stems:
            shared.update(having.get(stem, ()))
        return [problems[n] for n, both in shared.items() if overlap(both, len(stems), sizes[n]) >= ANYWHERE]

    return like
