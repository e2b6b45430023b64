"""Running blocking work, and several streams at once, under asyncio."""

import asyncio
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable
from concurrent.futures import Future
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8  # From malloc.h.


def share_one_heap() -> None:
    """Saves memory: glibc gives each thread its own heap, which never shrinks and gains Python nothing."""
    import ctypes

    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)
        mallopt(_M_MMAP_THRESHOLD, 65_536)  # Larger blocks stay out of it, and go back when they are freed.


def start(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Future[T]:
    """Run blocking work in a daemon thread, so that quitting never waits for it."""
    outcome: Future[T] = Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(work(*args, **kwargs))
            except BaseException as error:
                outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome


async def in_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    return await asyncio.wrap_future(start(work, *args, **kwargs))


async def interleave(streams: Iterable[AsyncIterator[T]]) -> AsyncGenerator[T, None]:
    """Yield the items of all streams as they come. Leaving early cancels the streams."""
    arrivals: asyncio.Queue[tuple[T] | asyncio.Task[None]] = asyncio.Queue()

    async def drain(stream: AsyncIterator[T]) -> None:
        async for item in stream:
            arrivals.put_nowait((item,))

    running = {asyncio.create_task(drain(stream)) for stream in streams}
    for task in running:
        task.add_done_callback(arrivals.put_nowait)
    try:
        while running:
            arrival = await arrivals.get()
            if isinstance(arrival, tuple):
                yield arrival[0]
            else:
                running.remove(arrival)
                arrival.result()
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
