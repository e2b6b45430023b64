"""The team's memory, kept in step in the background while the footer says how it stands."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from reviewdesk.background import in_thread

if TYPE_CHECKING:
    from reviewdesk.hindsight.memory import Memory
    from reviewdesk.review.session import Review
    from reviewdesk.store.log.log import Log
    from reviewdesk.tui.app import Desk

_INDEX_SECONDS = 0.5  # Between looks at an index that another process keeps adding to.


class Settler:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._pulling: asyncio.Task[None] | None = None
        self._settling: asyncio.Task[None] | None = None
        self._indexing: asyncio.Task[None] | None = None
        self._log_grew = False

    @property
    def tasks(self) -> list[asyncio.Task[None]]:
        return [task for task in (self._pulling, self._settling, self._indexing) if task]

    def catch_up(self, review: Review) -> None:
        """Fetch teammates' records, and send what was left unsent."""
        if self._pulling:
            self._pulling.cancel()
        if review.memory.address and review.options.recall:
            self._pulling = self._desk.start(self._pull(review))

    def settle(self, memory: Memory) -> None:
        """One task follows any number of decisions."""
        self._log_grew = True
        if self._settling is None or self._settling.done():
            self._settling = self._desk.start(self._follow(memory))

    def await_index(self, review: Review) -> None:
        """Decisions show without the index. The rules that they make come once it has caught up."""
        is_idle = self._indexing is None or self._indexing.done()
        if is_idle and (before := review.log.take_stale_rules()) is not None:
            self._indexing = self._desk.start(self._index(review.log, {rule.id for rule in before}))

    async def _index(self, log: Log, known: set[str]) -> None:
        from reviewdesk.review.session import DecisionResult
        from reviewdesk.tui.actions.deciding import announce

        while True:
            await in_thread(log.rules)
            log.take_stale_rules()
            made = tuple(rule for rule in log.rules() if rule.id not in known)
            if log.take_stale_rules() is None:
                break
            await asyncio.sleep(_INDEX_SECONDS)
        desk = self._desk
        held = desk.page.document.counts["held"]
        desk.reread()
        if made:
            announce(
                desk, DecisionResult(frozenset(), made, max(desk.page.document.counts["held"] - held, 0))
            )

    async def _pull(self, review: Review) -> None:
        if await review.memory.pull(wait=True):
            self._desk.redraw(review.rejudge())
        self.settle(review.memory)

    async def _follow(self, memory: Memory) -> None:
        status = self._desk.page.status
        while self._log_grew:
            self._log_grew = False
            async for settling in memory.settle():
                if settling.state == "settled" and (
                    self._log_grew or not (settling.total or status.settling)
                ):
                    continue  # Either it is too soon to say so, or there was nothing to settle.
                status.settling = settling
                self._desk.repaint()
