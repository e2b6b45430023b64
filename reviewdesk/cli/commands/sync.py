"""Exchange records with the team's bank, and wait until it can recall them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from reviewdesk.cli.output import print_json
from reviewdesk.cli.parser import add_json, add_team
from reviewdesk.errors import BadInput
from reviewdesk.text import counted, one_line

if TYPE_CHECKING:
    import argparse

    from reviewdesk.hindsight.sync import Sync


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--all", action="store_true", help="compare every record, not only new ones: mends a damaged log"
    )
    add_team(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:

    from reviewdesk import config
    from reviewdesk.hindsight.memory import always_allow, open_memory
    from reviewdesk.review.teams import current_team
    from reviewdesk.store.log.log import open_log

    settings = config.load()
    team = current_team(settings, args.team)
    exchange = open_memory(settings, team, open_log(settings, team), always_allow).exchange
    if exchange is None:
        raise BadInput(
            "There is no Hindsight server to sync with. Set HINDSIGHT_API_URL, "
            "or share the log with 'reviewdesk export' and 'reviewdesk import'."
        )
    if args.all:
        exchange.ledger.start_over()
    sync_to_the_end(exchange)
    if args.json:
        counts = {name: getattr(exchange, name) for name in ("sent", "received", "erased", "foreign")}
        print_json({"team": team, **counts})
        return 0
    erased = f", erased {exchange.erased:,}" if exchange.erased else ""
    moved = f"sent {counted(exchange.sent, 'record')}, received {exchange.received:,}{erased}"
    print(one_line(f"{team} is in step with {exchange.bank.name}: {moved}."))
    if exchange.foreign:
        print(f"Passed over {counted(exchange.foreign, 'document')} of another team, tool or newer release.")
    return 0


def sync_to_the_end(exchange: Sync) -> None:
    """For commands that wait: raises `Unavailable` unless the log and the bank end up in step."""
    import asyncio
    import contextlib
    import sys

    from reviewdesk.cli.progress import ProgressLine
    from reviewdesk.events import Progress

    async def sync() -> None:
        async with contextlib.aclosing(exchange.bank):
            with ProgressLine(sys.stderr) as line:
                line.show(Progress("memory", "reading the bank"))
                await exchange.pull()
                total = await exchange.backlog()
                async for backlog in exchange.push(wait=True):
                    line.show(Progress("memory", "settling", max(total - backlog, 0), total))

    asyncio.run(sync())
