"""How long a review will wait for a server, over all its calls together."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator


class Patience:
    """Waits that overlap count once, and the time between waits does not count."""

    def __init__(self, seconds: float) -> None:
        self.left = seconds
        self._waiting = 0
        self._deadline = 0.0

    @contextlib.asynccontextmanager
    async def spent(self) -> AsyncIterator[None]:
        """Raises `TimeoutError` when it has run out."""
        if not self._waiting:
            self._deadline = time.monotonic() + self.left
        self._waiting += 1
        try:
            async with asyncio.timeout(self._deadline - time.monotonic()):
                yield
        finally:
            self._waiting -= 1
            self.left = max(0.0, self._deadline - time.monotonic())
