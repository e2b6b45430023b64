"""The rules, with their evidence."""

from collections.abc import Sequence
from typing import Literal

from reviewdesk.background import in_thread
from reviewdesk.comments.comment import CATEGORIES, Category
from reviewdesk.comments.records import Effect
from reviewdesk.review import rule_edits as steering
from reviewdesk.review.judging import rules_for
from reviewdesk.rules.rule import Rule
from reviewdesk.tui.dialogs.base import LEAD_WIDTH
from reviewdesk.tui.dialogs.choose import MenuDialog, MenuOption
from reviewdesk.tui.dialogs.confirm import confirm
from reviewdesk.tui.dialogs.line import LineDialog
from reviewdesk.tui.memory.page import MOST_ITEMS, MemoryTab, TabCommand
from reviewdesk.view.pages.memory_rows import NO_RULES, rule_lines
from reviewdesk.view.spans import Spans, paragraphs

_KINDS: list[MenuOption[Effect | Literal["tell"]]] = [
    MenuOption("h", "hold a category", "hold", "from every source, except what is critical"),
    MenuOption("k", "keep raising a category", "favour", "whatever the votes say"),
    MenuOption("t", "tell the model", "tell", "in your own words"),
]


class RulesPage(MemoryTab[Rule]):
    title = "Rules"
    layout = "list"

    def commands(self) -> list[TabCommand]:
        return [
            TabCommand("a", "add", self.add),
            TabCommand("l", "limit", self.limit),
            TabCommand("x", "remove", self.remove),
        ]

    async def load(self) -> Sequence[Rule]:
        rules = await in_thread(rules_for, self.review.log, self.review.target)
        return [rule for rule in rules if self.matches(rule.id, rule.text, rule.by, *rule.paths)][:MOST_ITEMS]

    def empty(self) -> str:
        return f"{NO_RULES} Press a to write one."

    def rows(self, item: Rule, width: int) -> list[Spans]:
        held = sum(comment.judgement.held_by == item.id for comment in self.review.comments.values())
        return rule_lines(item, width, held)

    async def add(self) -> str:
        kind = await self.desk.ask(MenuDialog(self.desk, "Add a rule", _KINDS))
        if kind is None:
            return ""
        effect: Effect = "hold" if kind == "tell" else kind
        category = None if kind == "tell" else await self._category(effect)
        if kind != "tell" and category is None:
            return ""
        purpose = "The rule, in your own words" + (" (optional)" if category else "")
        text = await self.desk.ask(LineDialog(self.desk, "Add a rule", purpose, "add"))
        if text is None:
            return ""
        known = {rule.id for rule in self.items}
        await self.change(steering.add_rule, self.review.log, self.review.person, text, category, effect)
        self.index = next(
            (at for at, rule in enumerate(await self.load()) if rule.id not in known), self.index
        )
        return "Added. Press l on it to limit it to some paths."

    async def limit(self) -> str:
        rule = self.chosen
        purpose = "Patterns as in .gitignore, between commas: tests/, *.md"
        question = LineDialog(
            self.desk,
            "Limit the rule to",
            purpose,
            "limit",
            paragraphs(rule.text, LEAD_WIDTH, "muted"),
            ", ".join(rule.paths),
        )
        answer = await self.desk.ask(question)
        paths = tuple(filter(None, map(str.strip, (answer or "").split(","))))
        if answer is None or paths == rule.paths:
            return ""
        await self.change(steering.limit_rule, self.review.log, self.review.person, rule, paths)
        return f"It now applies {'only in ' + ', '.join(paths) if paths else 'everywhere'}."

    async def remove(self) -> str:
        rule = self.chosen
        if rule.origin != "repository" and not await confirm(self.desk, f"Remove for the team: {rule.text}"):
            return ""
        await self.change(steering.remove_rule, self.review.log, self.review.person, rule)
        return "Removed. Only new decisions can bring it back."

    async def _category(self, effect: Effect) -> Category | None:
        offered = [category for category in CATEGORIES if (category, effect) != ("security", "hold")]
        return await self.desk.ask(
            MenuDialog(self.desk, "Which category", [MenuOption("", name, name) for name in offered])
        )
