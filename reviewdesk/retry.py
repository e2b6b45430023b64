"""Trying again after a pause. Requests to a model also wait for its rate limit: see `llm/retry_loop.py`."""

import math
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from reviewdesk.debug_log import debug

T = TypeVar("T")


def retry(
    call: Callable[[], T],
    pause_after: Callable[[Exception, int], float | None],
    sleep: Callable[[float], None] = time.sleep,
) -> T:
    """Call until it returns. This blocks.

    `pause_after` gets each error and the number of retries so far. It returns the seconds to wait, or None
    to give up and raise that error.
    """
    retries = 0
    while True:
        try:
            return call()
        except Exception as error:
            if (pause := pause_after(error, retries)) is None:
                raise
            debug("%s: trying again in %g s", type(error).__name__, pause)
        sleep(pause)
        retries += 1


def backoff(first: float, factor: float = 2, longest: float = math.inf) -> Iterator[float]:
    """Endless pauses, in seconds, that grow by `factor` up to `longest`."""
    pause = first
    while True:
        yield pause
        pause = min(pause * factor, longest)
