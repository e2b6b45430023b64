"""The desk: what its actions and dialogs can see and ask for."""

from __future__ import annotations

import asyncio
from collections.abc import Collection, Coroutine, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from textual import events
from textual.screen import Screen

from reviewdesk.background import in_thread
from reviewdesk.errors import BadInput, DeskError
from reviewdesk.key_thread import answering_keys
from reviewdesk.store.review_state import ReadingPosition
from reviewdesk.tui.driver import TerminalApp, Typed
from reviewdesk.tui.frames import Frames
from reviewdesk.tui.keyboard import Keyboard
from reviewdesk.tui.opening import Opening
from reviewdesk.tui.screen import DeskScreen
from reviewdesk.tui.session import Session
from reviewdesk.tui.theme import theme_for
from reviewdesk.tui.writes import WriteQueue
from reviewdesk.view.navigation import find

if TYPE_CHECKING:
    from reviewdesk.comments.comment import Comment
    from reviewdesk.comments.records import Verdict, Why
    from reviewdesk.diff.pull_request import Thread
    from reviewdesk.diff.target import Target
    from reviewdesk.review.session import Review
    from reviewdesk.store.drafts import Drafts
    from reviewdesk.tui.launch import Launch
    from reviewdesk.tui.terminal import Terminal
    from reviewdesk.view.palette import Palette
    from reviewdesk.view.viewport import Selection

T = TypeVar("T")


class Desk(TerminalApp, inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False  # The desk has its own, made from the key table.
    ALLOW_SELECT = False
    CSS_PATH = "app.tcss"

    def __init__(self, launch: Launch, terminal: Terminal | None = None) -> None:
        super().__init__(terminal)
        self.workbench, self.keymap, self.page = launch.workbench, launch.keymap, launch.page
        self.session: Session | None = None
        self.from_inbox = False
        self.is_leaving = False  # It has asked whether to quit.
        self.all_drafts: dict[tuple[str, str], Drafts] = {}  # By team and review.
        self.writes = WriteQueue(self)
        self.keyboard = Keyboard(self, super().on_event)
        self.frames = Frames(self)
        self.animation_level = "none"
        self._launch = launch
        self._tasks: set[asyncio.Task[None]] = set()
        self._one_question = asyncio.Lock()
        self._until_closed = ExitStack()
        self._wear_theme()

    @property
    def palette(self) -> Palette:
        return self.terminal.palette if self.terminal else self._launch.palette

    @property
    def is_reading(self) -> bool:
        """Whether the desk itself has the screen, rather than a dialog."""
        return len(self.screen_stack) <= 1

    @property
    def is_first_target(self) -> bool:
        return self.session is not None and self.session.opening is self._launch.opening

    @property
    def target(self) -> Target | None:
        return self.page.document.target if self.session else None

    @property
    def review(self) -> Review:
        if self.session is None:
            raise BadInput(f"Nothing is open. {self.key_for('switch')} opens a target.")
        if self.session.review is None:
            raise BadInput(f"The review has not started. {self.key_for('reload')} tries again.")
        return self.session.review

    @property
    def drafts(self) -> Drafts:
        target = self.review.target
        if (key := (target.team, target.review)) not in self.all_drafts:
            self.all_drafts[key] = drafts = self.workbench.drafts(target)
            self._until_closed.callback(drafts.close)
        return self.all_drafts[key]

    @property
    def comment(self) -> Comment | None:
        return card.comment if (card := self.page.reader.card) and not self.page.reader.anchor else None

    @property
    def thread(self) -> Thread | None:
        return card.thread if (card := self.page.reader.card) and not self.page.reader.anchor else None

    @property
    def selection(self) -> Selection:
        return self.page.reader.selection

    def require_comment(self) -> Comment:
        """The comment under the cursor, once it has been drawn."""
        self.frames.catch_up()
        if (comment := self.comment) is None or comment.id not in self.review.comments:
            onward = f"{self.key_for('next')} goes to the next open one."
            raise BadInput(f"There is no comment here. {onward if self.page.document.counts['open'] else ''}")
        if comment.id not in self.page.reader.drawn:
            self.go_to(comment)
            raise BadInput("That comment was out of view. Here it is.")
        return self.review.comments[comment.id]

    def reread(self, comment: Comment | None = None) -> None:
        """Take up what other processes have decided, on one comment's file or on all."""
        review = self.review
        self.redraw(review.board.put(list(review.board.on(comment.path))) if comment else review.rejudge())

    def key_for(self, name: str) -> str:
        return self.keymap.labels.get(name, f"'{name}' in the command palette")

    def say(self, text: str, role: str = "") -> None:
        self.page.status.message = text, role
        self.repaint()

    def repaint(self, delay: float = 0) -> None:
        self.frames.request(delay)

    def redraw(self, paths: Collection[str] | None = None) -> None:
        """Take up the review's comments and target, without moving the reader's place."""
        if self.session and (review := self.session.review):
            document = self.page.document
            with self.page.reader.keeping_place():
                document.target, document.weak_spots = review.target, review.briefing.weak_spots
                document.set_comments(review.comments.values(), paths)
        self.repaint()

    def go_to(self, comment: Comment) -> None:
        reader, document = self.page.reader, self.page.document
        if not document.filter.shows(comment):
            self.page.refilter(document.filter.admitting(comment))
        reader.anchor = None
        reader.go(
            find(document, ReadingPosition(comment.path, comment.line, comment.side, comment.id))
            or reader.cursor
        )
        self.repaint()

    def clear_selection(self) -> None:
        self.page.reader.anchor = None
        self.repaint()

    def decide(
        self,
        verdict: Verdict,
        why: Why | None = None,
        reason: str | None = None,
        comment: Comment | None = None,
    ) -> None:
        from reviewdesk.tui.actions.deciding import decide

        decide(self, comment or self.require_comment(), verdict, why, reason or None)

    def settle(self) -> None:
        if self.session:
            self.session.settle()

    def reload(self) -> None:
        if self.session is None:
            raise BadInput(f"Nothing is open. {self.key_for('switch')} opens a target.")
        self.say("Reloading…", "muted")
        self.session.reload()

    def open_target(self, spec: str | None, staged: bool = False) -> asyncio.Task[None]:
        """The present target stays if the other cannot be opened."""

        async def switch() -> None:
            opening = await in_thread(Opening.of, self.workbench, spec, staged)
            await self.writes.drained()
            if previous := self.session:
                await previous.close()
                if previous.opening.target.review == opening.target.review:
                    opening.reading = opening.store.reading()
            self.page.open(opening.document(self.page.document.look), opening.reading.place)
            self.session = Session(self, opening)
            self.repaint()

        self.from_inbox = False
        self.say("Opening…", "muted")
        return self.start(switch())

    async def ask(self, screen: Screen[T]) -> T | None:
        answer: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()
        self.frames.hand_to_textual()
        self.push_screen(screen, lambda result: None if answer.done() else answer.set_result(result))
        try:
            return await answer
        finally:
            if answer.cancelled() and self.is_running and screen.is_active:  # Nobody wants the answer now.
                screen.dismiss()
            self.repaint()

    async def confirm(self, question: str) -> bool:
        """A source's question. It waits its turn, so that it never takes a key meant for something else."""
        from reviewdesk.tui.dialogs.confirm import confirm

        async with self._one_question:
            while not self.is_reading or self.keyboard.is_in_use:
                await asyncio.sleep(0.1)
            return await confirm(self, question)

    def start(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[None]:
        """Run something in the background. If it cannot be done, the desk says why."""

        def ended(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            error = None if task.cancelled() else task.exception()
            if isinstance(error, DeskError):
                self.say(str(error), "warn")
            elif isinstance(error, Exception):
                self.fail(error)

        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(ended)
        return task

    @contextmanager
    def suspend(self) -> Iterator[None]:
        """Lend the terminal out. Unlike Textual's own, this takes it back even after an exception."""
        if self.session:
            self.session.save()
        with self.lending_terminal():
            yield
        self.repaint()

    async def close(self) -> None:
        """Call once the app has left the screen."""
        if self.session:
            await self.session.close()
        for task in self._tasks:
            task.cancel()
        self._until_closed.close()

    def get_default_screen(self) -> Screen[None]:
        return DeskScreen(self.frames.canvas)

    def on_mount(self) -> None:
        loop = asyncio.get_running_loop()
        loop.set_exception_handler(self._loop_failed)
        # From Python 3.12 Textual starts each task at once. Keys typed ahead would run before the session.
        loop.set_task_factory(None)
        self._until_closed.enter_context(answering_keys())
        self.start(self.keyboard.feed())
        if opening := self._launch.opening:
            self.session = Session(self, opening)
        if self._launch.start:
            self.call_later(self.keyboard.act, self._launch.start)
        self.frames.begin()

    def on_resize(self, event: events.Resize) -> None:
        self.page.size = event.size.width, event.size.height
        self.repaint()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, Typed) and not event.is_forwarded:
            self.received(event)
        else:
            await super().on_event(event)

    def received(self, event: Typed) -> None:
        self.keyboard.put(event)

    def paint(self) -> None:
        if self.is_reading:
            self.frames.draw()
        else:
            super().paint()

    def terminal_changed(self) -> None:
        self._wear_theme()
        self.refresh()
        self.repaint(0.02)

    def _wear_theme(self) -> None:
        self.register_theme(theme := theme_for(self.palette))
        self.theme = theme.name

    def _loop_failed(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        # A fault in a timer's callback must not pass in silence. What libraries leave unawaited may.
        if "handle" in context and isinstance(error := context.get("exception"), Exception):
            self.fail(error)
