"""A team's memory, with the Hindsight server that is configured, if any."""

from __future__ import annotations

import os
import zlib
from typing import TYPE_CHECKING

from reviewdesk.config import Config, env
from reviewdesk.services.memory import Memory

if TYPE_CHECKING:
    from reviewdesk.services.ports.log import Log
    from reviewdesk.services.ports.source import Confirm

CLOUD = "https://api.hindsight.vectorize.io"


def bank_address(config: Config) -> str | None:
    return config.memory.url.strip().rstrip("/") or (CLOUD if env("HINDSIGHT_API_KEY") else None)


def open_memory(config: Config, team: str, log: Log, may_send: Confirm) -> Memory:
    url = bank_address(config)
    if url is None:
        return Memory(log, None, may_send)
    from reviewdesk.adapters.files import team_folder
    from reviewdesk.adapters.hindsight import ledger
    from reviewdesk.adapters.hindsight.bank import HindsightBank
    from reviewdesk.core import records
    from reviewdesk.services.sync import Exchange

    bank = HindsightBank(url, env("HINDSIGHT_API_KEY"), team)
    # A new record format gets a new ledger, and so another look at documents that could not be read before.
    subject = zlib.crc32(f"{url} {bank.id} {records.FORMAT_VERSION}".encode(errors="replace"))
    path = os.path.join(team_folder(config.home, team), f"bank-{subject:08x}.v{ledger.FORMAT_VERSION}.sqlite")
    return Memory(log, Exchange(team, log, bank, ledger.SqliteLedger(path)), may_send)


async def asked_for(url: str) -> bool:
    """Typing a command whose purpose is to reach the bank is consent."""
    return True
