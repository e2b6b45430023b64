"""Syncing with the team's memory in the background, and announcing the rules that decisions make."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING

from reviewdesk.background import in_thread
from reviewdesk.text import counted

if TYPE_CHECKING:
    from reviewdesk.hindsight.memory import Memory
    from reviewdesk.review.session import Review
    from reviewdesk.rules.rule import Rule
    from reviewdesk.store.log.log import Log
    from reviewdesk.tui.window import Window


class MemorySync:
    def __init__(self, window: Window, rejudge: Callable[[], None]) -> None:
        """`rejudge` is called when the log has records or rules that the page does not reflect."""
        self._window, self._rejudge = window, rejudge
        self._pulling: asyncio.Task[None] | None = None
        self._pushing: asyncio.Task[None] | None = None
        self._indexing: asyncio.Task[None] | None = None
        self._log_grew = False

    @property
    def tasks(self) -> list[asyncio.Task[None]]:
        return [task for task in (self._pulling, self._pushing, self._indexing) if task]

    def pull(self, review: Review) -> None:
        """Fetch teammates' records, and send what was left unsent."""
        if self._pulling:
            self._pulling.cancel()
        if review.memory.address and review.options.recall:
            self._pulling = self._window.start(self._pull(review.memory))

    def push(self, memory: Memory) -> None:
        """Send new records, with their progress in the footer. One task serves any number of calls."""
        self._log_grew = True
        if self._pushing is None or self._pushing.done():
            self._pushing = self._window.start(self._push(memory))

    def watch_index(self, log: Log) -> None:
        """Decisions show without the index. The rules that they make come once it has caught up."""
        is_idle = self._indexing is None or self._indexing.done()
        if is_idle and (before := log.take_stale_rules()) is not None:
            self._indexing = self._window.start(self._await_index(log, {rule.id for rule in before}))

    async def _await_index(self, log: Log, known: Collection[str]) -> None:
        while True:
            await in_thread(log.rules)  # Off the key thread, this waits for the index's lock.
            log.take_stale_rules()
            made = [rule for rule in log.rules() if rule.id not in known]
            if log.take_stale_rules() is None:  # Otherwise another process has written again.
                break
        document = self._window.page.document
        held = document.counts["held"]
        self._rejudge()
        if made:
            announce_rules(self._window, made, max(document.counts["held"] - held, 0))

    async def _pull(self, memory: Memory) -> None:
        if await memory.pull(wait=True):
            self._rejudge()
        self.push(memory)

    async def _push(self, memory: Memory) -> None:
        status = self._window.page.status
        while self._log_grew:
            self._log_grew = False
            async for sync in memory.settle():
                if sync.state == "settled" and (self._log_grew or not (sync.total or status.sync)):
                    continue  # Either it is too soon to say so, or there was nothing to send.
                status.sync = sync
                self._window.repaint()


def announce_rules(window: Window, rules: Sequence[Rule], held: int) -> None:
    """The effect comes first, because a rule's text may be too long to show whole."""
    effect = f"it has just held {counted(held, 'comment')} ({window.keymap.label('held')} shows). "
    window.say(f"New rule: {effect if held else ''}{' '.join(rule.text for rule in rules)}", "held strong")
