"""A team's memory, with the Hindsight server that is configured, if any."""

from __future__ import annotations

import os
import zlib
from typing import TYPE_CHECKING

from reviewdesk.config import Config, env
from reviewdesk.hindsight.memory import Memory

if TYPE_CHECKING:
    from reviewdesk.events import Confirm
    from reviewdesk.hindsight.forget import Scrub
    from reviewdesk.store.log.log import Log


def open_memory(config: Config, team: str, log: Log, may_send: Confirm) -> Memory:
    url = config.memory.url.rstrip("/")
    if not url:
        return Memory(log, None, may_send)
    from reviewdesk.comments import records
    from reviewdesk.hindsight import outbox as ledger
    from reviewdesk.hindsight.bank import Bank
    from reviewdesk.hindsight.sync import Exchange
    from reviewdesk.store.files import team_folder

    bank = Bank(url, env("HINDSIGHT_API_KEY"), team)
    # A new record format gets a new ledger, and so another look at documents that could not be read before.
    subject = zlib.crc32(f"{url} {bank.id} {records.FORMAT_VERSION}".encode(errors="replace"))
    path = os.path.join(team_folder(config.home, team), f"bank-{subject:08x}.v{ledger.FORMAT_VERSION}.sqlite")
    return Memory(log, Exchange(team, log, bank, ledger.Ledger(path), cache_scrub(config)), may_send)


def cache_scrub(config: Config) -> Scrub:
    from reviewdesk.store.cache import Cache

    return Cache(config.home).drop_containing


async def asked_for(url: str) -> bool:
    """Typing a command whose purpose is to reach the bank is consent."""
    return True
