"""Keys that write. While another process has the lock they wait here, in order, and other keys go on."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

from reviewdesk.errors import Busy, DeskError

if TYPE_CHECKING:
    from reviewdesk.tui.app import Desk

_RETRY_SECONDS = 0.005  # A lock cannot be awaited, only tried.
_TELL_SECONDS = 0.2


class WriteQueue:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._waiting: deque[Callable[[], None]] = deque()
        self._retrying: asyncio.Task[None] | None = None

    def __len__(self) -> int:
        return len(self._waiting)

    def run(self, write: Callable[[], None]) -> bool:
        """Return whether it is done. It must be safe to call again after `Busy`."""
        if not self._waiting and _went_through(write):
            return True
        self._waiting.append(write)
        if self._retrying is None or self._retrying.done():
            self._retrying = self._desk.start(self._retry())
        return False

    async def drained(self) -> None:
        if self._waiting and self._retrying:
            await asyncio.wait([self._retrying])

    async def _retry(self) -> None:
        said = "Not saved yet: another reviewdesk process is writing. You can go on meanwhile."
        telling = asyncio.get_running_loop().call_later(_TELL_SECONDS, self._desk.say, said, "warn")
        try:
            while self._waiting:
                await asyncio.sleep(_RETRY_SECONDS)
                try:
                    if not _went_through(self._waiting[0]):
                        continue
                except DeskError as error:
                    self._desk.say(str(error), "warn")
                self._waiting.popleft()
        finally:
            telling.cancel()


def _went_through(write: Callable[[], None]) -> bool:
    try:
        write()
    except Busy:
        return False
    return True
