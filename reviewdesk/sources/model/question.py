"""What steered an answer beside the code, and whether it still holds."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from reviewdesk.diff.skips import matches
from reviewdesk.llm.messages import CUT_MARK
from reviewdesk.rules.rule import Rule
from reviewdesk.secrets import mask
from reviewdesk.text import clean, one_line

_READ_AT_MOST = 50_000  # Characters of a long text that are worth masking before most are left out.


class Question(NamedTuple):
    """It is stored with each answer."""

    holds: tuple[str, ...]  # The ids of the rules that asked the model to leave something unsaid.
    favours: tuple[str, ...]  # The keys of the favouring rules that people had written.
    description: tuple[str, ...]  # The paragraphs of the title and description, as the model saw them.


class QuestionCheck:
    """Whether an earlier question is still the one that would be asked."""

    def __init__(self, rules: Sequence[Rule], title: str, description: str) -> None:
        self._ids = {rule.id for rule in rules}
        self._favours = favouring(rules)
        self._texts = title, description

    def passes(self, asked: Question, path: str) -> bool:
        # What the model never wrote, the gate cannot show.
        added = (rule for key, rule in self._favours.items() if key not in asked.favours)
        return (
            self._ids.issuperset(asked.holds)
            and not any(not rule.paths or matches(rule.paths, path) for rule in added)
            and all(map(self._is_still_said, asked.description))
        )

    def _is_still_said(self, paragraph: str) -> bool:
        """A new commit only adds paragraphs."""
        start = paragraph.removesuffix(CUT_MARK)
        return paragraph in self._paragraphs or (
            start != paragraph and any(now.startswith(start) for now in self._paragraphs)
        )

    @cached_property
    def _paragraphs(self) -> set[str]:
        return set(paragraphs(*map(sendable, self._texts)))


def favouring(rules: Iterable[Rule]) -> dict[str, Rule]:
    """The rules by which a person asks the model for more. Those that votes made only say "go on"."""
    return {
        sha256(repr((rule.text, rule.category, rule.paths)).encode()).hexdigest()[:12]: rule
        for rule in rules
        if rule.effect == "favour" and rule.origin != "votes" and not rule.rule_code
    }


def sendable(text: str) -> str:
    return clean(mask(text[:_READ_AT_MOST].replace("\r\n", "\n").strip()))


def paragraphs(title: str, description: str) -> tuple[str, ...]:
    title = re.sub(r" \(and [\d,]+ more commits?\)$", "", title)  # Each new commit changes this count.
    texts = map(one_line, [title, *re.split(r"\n\s*\n", description)])
    return tuple(text for text in texts if text.strip(CUT_MARK))
