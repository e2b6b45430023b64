"""Pages of numbers, each of which opens into the list behind it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from reviewdesk.background import in_thread
from reviewdesk.core.errors import DeskError
from reviewdesk.core.insights import Insights
from reviewdesk.core.records import Experience
from reviewdesk.services.experience import add_lesson
from reviewdesk.services.insights import DEFAULT_PERIOD, insights, start_of
from reviewdesk.tui.dialogs.base import Dialog, Hints
from reviewdesk.tui.dialogs.choose import Choice, Choose
from reviewdesk.tui.dialogs.line import AskLine
from reviewdesk.tui.theme import styled_lines
from reviewdesk.view.figures import Entry, Figure, listed, with_lessons
from reviewdesk.view.insights import TOP, page
from reviewdesk.view.spans import Spans

if TYPE_CHECKING:
    from reviewdesk.tui.app import Desk

PERIODS = {
    "7d": "the last 7 days",
    "30d": "the last 30 days",
    "90d": "the last 90 days",
    "1y": "the last year",
    "all": "all time",
}
_FRAME = 7  # The border, the padding and the scroll bar.
_AT_ONCE = 100
_WIDEST = 120


class _Page(Dialog[None]):
    CSS_PATH = "insights.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "go('cursor_down')"),
        Binding("k", "go('cursor_up')"),
        Binding("g", "go('first')"),
        Binding("G", "go('last')"),
        Binding("ctrl+d", "go('page_down')"),
        Binding("ctrl+u", "go('page_up')"),
        Binding("q", "leave"),
    ]

    def __init__(self, desk: Desk, title: str, hints: Hints, lessons: dict[str, Experience]) -> None:
        super().__init__(desk, title, [("j k", "move"), *hints, ("esc", "back")], whole_screen=True)
        self.lessons = lessons  # Added since the figures were read, by the fix that each amends.
        self.shown: Sequence[Entry] = ()
        self.list = OptionList(id="entries", markup=False)

    def entries(self, width: int) -> Sequence[Entry]:
        raise NotImplementedError

    def body(self) -> ComposeResult:
        yield self.list

    def on_resize(self) -> None:
        self.draw()

    def draw(self) -> None:
        kept = self.list.highlighted
        self.shown = self.entries(min(max(self.app.size.width - _FRAME, 40), _WIDEST))
        self.list.set_options(
            Option(styled_lines(list(entry.lines), self.desk.palette), disabled=not entry.name)
            for entry in self.shown
        )
        stops = [index for index, entry in enumerate(self.shown) if entry.name]
        self.list.highlighted = kept if kept in stops else next(iter(stops), None)
        self.list.focus()

    async def action_go(self, move: str) -> None:
        await self.list.run_action(move)

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if not any(entry.name for entry in self.shown[: event.option_index]):
            self.list.scroll_home(animate=False)  # The heading above the first entry would stay hidden.

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        entry = self.shown[event.option_index]
        if entry.behind:
            self.app.push_screen(Behind(self.desk, entry.name, entry.behind, self.lessons))


class Behind(_Page):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("l", "lesson")]

    def __init__(
        self,
        desk: Desk,
        title: str,
        figures: Sequence[Figure],
        lessons: dict[str, Experience],
        lead: Sequence[Spans] = (),
    ) -> None:
        super().__init__(desk, title[:70], [("l", "add your own line to a fix")], lessons)
        self._figures = figures
        self._lead = lead

    def entries(self, width: int) -> Sequence[Entry]:
        lead = [Entry([*self._lead, []])] if self._lead else []
        return lead + listed(with_lessons(self._figures, self.lessons), width, _AT_ONCE)

    def action_lesson(self) -> None:
        index = self.list.highlighted
        if fix := None if index is None else self.shown[index].fix:
            self.run_worker(self._add_lesson(fix))
        else:
            self.say("No fix is remembered for this one, so there is nothing to add a line to.")

    async def _add_lesson(self, fix: Experience) -> None:
        ask = AskLine(
            self.desk, "Your line", "What should the next person know?", "save", value=fix.lesson or ""
        )
        if not (text := await self.desk.ask(ask)):
            return
        review = self.desk.review
        try:
            self.lessons[fix.amends or fix.id] = add_lesson(review.log, review.person, fix, text)
        except DeskError as error:
            self.say(str(error), "bad")
            return
        self.desk.settle()
        self.draw()
        self.say("Saved. It is shown whenever this fix is offered.", "good")
        self.desk.redraw(await review.recount())


class InsightsPage(_Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("p", "period"),
        Binding("+", "more"),
        Binding("i", "leave"),
    ]

    def __init__(self, desk: Desk) -> None:
        super().__init__(
            desk, "Insights", [("enter", "the list behind it"), ("p", "period"), ("+", "more rows")], {}
        )
        self._period = DEFAULT_PERIOD
        self._top = TOP
        self._found: Insights | None = None

    def entries(self, width: int) -> Sequence[Entry]:
        if self._found is None:
            return [Entry([[(f"Reading {PERIODS[self._period]}…", "muted")]])]
        return [
            Entry([[(PERIODS[self._period].capitalize(), "muted")]]),
            *page(self._found, width, self._top),
        ]

    def on_mount(self) -> None:
        self._read(self._period)

    def action_more(self) -> None:
        self._top *= 3
        self.draw()

    def action_period(self) -> None:
        choices = [Choice(str(key), name, period) for key, (period, name) in enumerate(PERIODS.items(), 1)]
        self.app.push_screen(Choose(self.desk, "Period", choices), self._read)

    def _read(self, period: str | None) -> None:
        if period:
            self._period, self._found = period, None
            self.draw()
            self.run_worker(self._load(period), exclusive=True)

    async def _load(self, period: str) -> None:
        try:
            self._found = await in_thread(insights, self.desk.review.log, start_of(period))
        except DeskError as error:
            self.say(str(error), "bad")
        else:
            self.draw()
