"""A review from start to end with nobody at the desk."""

import asyncio
from collections.abc import Callable

from reviewdesk.core.events import Event, Problem
from reviewdesk.services.review import Review


async def run_unattended(review: Review, show: Callable[[Event], None]) -> None:
    """Run the sources while teammates' records come in and this machine's go out."""
    manner = review.manner
    exchanging = review.memory.address and (manner.rules or manner.recall) and not manner.dry_run
    exchange = asyncio.create_task(_exchange(review)) if exchanging else None
    async for event in review.run():
        show(event)
    if exchange and await exchange:
        review.rejudge()
        review.save()
    if exchange and review.memory.trouble:
        review.problems.append(Problem("memory", review.memory.trouble, incomplete=False))


async def _exchange(review: Review) -> int:
    arrived = await review.memory.pull()
    async for _ in review.memory.settle(wait=False):
        pass
    return arrived
