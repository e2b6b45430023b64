"""Keys and clicks, one after another, each to whoever has the screen by then.

Keys that are typed ahead, or arrive in one packet, must do what they would have done one at a time.
"""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import TYPE_CHECKING

from textual import events
from textual.message_pump import MessagePump

from reviewdesk.errors import DeskError
from reviewdesk.text import clean
from reviewdesk.tui.driver import Typed
from reviewdesk.tui.keys import KeyBinding

if TYPE_CHECKING:
    from reviewdesk.tui.app import Desk

_ACTION_SECONDS = 0.3  # How long later keys wait for an action to end or to open its dialog.
_CLOSING_SECONDS = 0.05
_LOADING_SECONDS = 3.0
_PAUSE_SECONDS = 0.5
_SAME_WITH_SHIFT = {"space": " ", "enter": "\r", "backspace": "\x7f"}


class Keyboard:
    def __init__(self, desk: Desk, to_textual: Callable[[Typed], Awaitable[None]]) -> None:
        self._desk = desk
        self._to_textual = to_textual
        self._waiting: asyncio.Queue[Typed | KeyBinding] = asyncio.Queue()
        self._action: asyncio.Task[None] | None = None
        self._patient_until = self._typed_at = 0.0
        self._textual_is_busy = False

    @property
    def is_in_use(self) -> bool:
        return time.monotonic() < self._typed_at + _PAUSE_SECONDS

    def put(self, event: Typed) -> None:
        self._typed_at = time.monotonic()
        session = self._desk.session
        if _is_interrupt(event) and not (session and session.review):  # It must not queue behind the loading.
            self._desk.call_later(self._desk.exit)
        elif isinstance(event, events.Paste):  # It may be a stranger's, and a text box draws what it holds.
            event.text = clean(event.text.replace("\r\n", "\n").replace("\r", "\n"))
        self._waiting.put_nowait(event)

    def key_of(self, event: events.Key) -> KeyBinding | None:
        return self._desk.keymap.pressed.get(_name(event))

    def run(self, name: str) -> None:
        """Act as if an action's key had been pressed."""
        self._waiting.put_nowait(self._desk.keymap.rows[name])

    async def drained(self) -> None:
        await self._waiting.join()
        await self._catch_up()

    async def feed(self) -> None:
        while True:
            typed = await self._waiting.get()
            await self._catch_up()
            if isinstance(typed, events.Key) and not (self._desk.is_reading and self.key_of(typed)):
                typed = _unshifted(typed)
            if _is_interrupt(typed):
                self.act("general:leave")
            elif self._desk.is_reading and not isinstance(typed, events.MouseEvent):
                await self._to_desk(typed)
            elif not isinstance(typed, KeyBinding):
                await self._to_textual(typed)
                self._textual_is_busy = isinstance(typed, events.Key | events.Paste | events.MouseUp)
            self._waiting.task_done()

    def act(self, action: str) -> None:
        module, function = action.split(":")
        try:
            outcome = getattr(import_module(f"reviewdesk.tui.actions.{module}"), function)(self._desk)
        except DeskError as error:
            self._desk.say(str(error), "warn")
        else:
            if outcome is not None:
                self._action = self._desk.start(outcome)
                self._patient_until = time.monotonic() + _ACTION_SECONDS
        self._desk.repaint()

    async def _to_desk(self, typed: events.Key | events.Paste | KeyBinding) -> None:
        desk = self._desk
        if isinstance(typed, events.Paste):
            desk.say(f"Pasted text does nothing here. {desk.key_for('switch')} takes a link.", "warn")
            return
        key = typed if isinstance(typed, KeyBinding) else self.key_of(typed)
        if overlay := desk.page.overlay:  # Any other key closes it, and does no more.
            desk.page.overlay = overlay if key and overlay.move(key.name) else None
            desk.repaint()
            return
        if key is None:
            assert isinstance(typed, events.Key)
            desk.say(f"{_name(typed)} does nothing. {desk.key_for('help')} lists the keys.", "muted")
            return
        desk.page.status.message = None
        if not key.early and desk.session and not desk.session.ready.is_set():
            try:
                await asyncio.wait_for(
                    desk.session.ready.wait(), self._typed_at + _LOADING_SECONDS - time.monotonic()
                )
            except TimeoutError:
                desk.say("The diff is still loading. Try that again in a moment.", "warn")
                return
        self.act(key.action)

    async def _catch_up(self) -> None:
        """Let the last key have its effect, which may be to open or close a dialog."""
        desk = self._desk
        if self._textual_is_busy:
            self._textual_is_busy = False
            # Twice: once for the key to rise through the widgets, and once for the message that it causes.
            for _ in range(2):
                for pump in (desk.focused or desk.screen).ancestors_with_self:
                    await _turn_of(pump)
            self._patient_until = time.monotonic() + _ACTION_SECONDS
        while self._action and not self._action.done() and desk.is_reading:
            await asyncio.sleep(0.001)
            if time.monotonic() > self._patient_until:
                break
        if not desk.is_reading:
            await _turn_of(desk.screen)


def _is_interrupt(event: Typed | KeyBinding) -> bool:
    return isinstance(event, events.Key) and event.key == "ctrl+c"


def _unshifted(event: events.Key) -> events.Key:
    """The kitty protocol tells these apart when Shift or Caps Lock is on, and then they type nothing."""
    name = event.key.removeprefix("shift+")
    return events.Key(name, _SAME_WITH_SHIFT[name]) if name in _SAME_WITH_SHIFT else event


def _name(event: events.Key) -> str:
    if event.is_printable and event.character and event.character != " " and "+" not in event.key:
        return event.character
    return "enter" if event.key == "ctrl+j" else event.key  # As Enter arrives if it was typed ahead.


async def _turn_of(pump: MessagePump) -> None:
    """Wait until it has dealt with the messages that it has now, however long that takes, or is closed."""
    reached = asyncio.Event()
    while not reached.is_set() and pump.call_later(reached.set):
        with contextlib.suppress(TimeoutError):  # A pump that closes drops its messages, so ask again.
            await asyncio.wait_for(reached.wait(), _CLOSING_SECONDS)
