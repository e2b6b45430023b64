"""A team's memory, with the Hindsight server that is configured, if any."""

from __future__ import annotations

import os
import zlib
from typing import TYPE_CHECKING

from reviewdesk.config import Config, env
from reviewdesk.services.memory.memory import Memory

if TYPE_CHECKING:
    from reviewdesk.services.memory.forget import Scrub
    from reviewdesk.services.memory.sync import Exchange
    from reviewdesk.services.ports.log import Log
    from reviewdesk.services.ports.source import Confirm


def open_memory(config: Config, team: str, log: Log, may_send: Confirm) -> Memory:
    url = config.memory.url.rstrip("/")
    if not url:
        return Memory(log, None, may_send)
    from reviewdesk.adapters.files import team_folder
    from reviewdesk.adapters.hindsight import ledger
    from reviewdesk.adapters.hindsight.bank import HindsightBank
    from reviewdesk.core import records
    from reviewdesk.services.memory.sync import Exchange

    bank = HindsightBank(url, env("HINDSIGHT_API_KEY"), team)
    # A new record format gets a new ledger, and so another look at documents that could not be read before.
    subject = zlib.crc32(f"{url} {bank.id} {records.FORMAT_VERSION}".encode(errors="replace"))
    path = os.path.join(team_folder(config.home, team), f"bank-{subject:08x}.v{ledger.FORMAT_VERSION}.sqlite")
    return Memory(log, Exchange(team, log, bank, ledger.SqliteLedger(path), cache_scrub(config)), may_send)


def cache_scrub(config: Config) -> Scrub:
    from reviewdesk.adapters.cache import SqliteCache

    return SqliteCache(config.home).drop_containing


async def asked_for(url: str) -> bool:
    """Typing a command whose purpose is to reach the bank is consent."""
    return True


def sync_to_the_end(exchange: Exchange) -> None:
    """For commands that wait: raises `Unavailable` unless the log and the bank end up in step."""
    import asyncio
    import contextlib
    import sys

    from reviewdesk.cli.progress import ProgressLine
    from reviewdesk.core.events import Progress

    async def sync() -> None:
        async with contextlib.aclosing(exchange.bank):
            with ProgressLine(sys.stderr) as line:
                line.show(Progress("memory", "reading the bank"))
                await exchange.pull()
                total = await exchange.backlog()
                async for backlog in exchange.push(wait=True):
                    line.show(Progress("memory", "settling", max(total - backlog, 0), total))

    asyncio.run(sync())
