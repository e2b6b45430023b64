"""A review from start to end with nobody at the desk."""

import asyncio
from collections.abc import Callable

from reviewdesk.comments.records import FixRecord, RunRecord
from reviewdesk.events import Event, Problem
from reviewdesk.review.session import Review
from reviewdesk.store.log.log import Log


async def run_unattended(review: Review, show: Callable[[Event], None]) -> None:
    """Run the sources while teammates' records come in and this machine's go out."""
    options = review.options
    exchanging = review.memory.address and (options.rules or options.recall) and not options.dry_run
    exchange = asyncio.create_task(_exchange(review)) if exchanging else None
    start = review.log.end()
    async for event in review.run():
        show(event)
    if (exchange and await exchange) or _was_decided(review.log, start):
        review.rejudge()
        review.save()
    if exchange and review.memory.trouble:
        review.problems.append(Problem("memory", review.memory.trouble, incomplete=False))


def _was_decided(log: Log, start: int) -> bool:
    """Whether another process, meanwhile, wrote something that the gate goes by."""
    return log.end() != start and any(
        not isinstance(each, RunRecord | FixRecord) for each in log.since(start)[0]
    )


async def _exchange(review: Review) -> int:
    arrived = await review.memory.pull()
    async for _ in review.memory.settle(wait=False):
        pass
    return arrived
