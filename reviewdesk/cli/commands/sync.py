"""Exchange records with the team's bank, and wait until it can recall them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from reviewdesk.cli.output import print_json
from reviewdesk.cli.parser import add_json, add_team
from reviewdesk.core.errors import BadInput
from reviewdesk.core.text import counted, one_line

if TYPE_CHECKING:
    import argparse


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--all", action="store_true", help="compare every record, not only new ones: mends a damaged log"
    )
    add_team(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:

    from reviewdesk import config
    from reviewdesk.cli.wiring.log import open_log
    from reviewdesk.cli.wiring.memory import asked_for, open_memory, sync_to_the_end
    from reviewdesk.cli.wiring.targets import current_team

    settings = config.load()
    team = current_team(settings, args.team)
    exchange = open_memory(settings, team, open_log(settings, team), asked_for).exchange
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
