"""Erase a record's text: here, in the bank and, at their next sync, for teammates."""

from __future__ import annotations

from typing import TYPE_CHECKING

from reviewdesk.cli.parser import add_team
from reviewdesk.errors import BadInput, Unavailable
from reviewdesk.text import counted, one_line

if TYPE_CHECKING:
    import argparse


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "id",
        metavar="ID",
        help="a comment's id, for every record about it, or one record's or written rule's",
    )
    add_team(parser)


def run(args: argparse.Namespace) -> int:
    from reviewdesk import config
    from reviewdesk.cli.commands.sync import sync_to_the_end
    from reviewdesk.hindsight.forget import forget, records_named
    from reviewdesk.hindsight.memory import always_allow, cache_scrub, open_memory
    from reviewdesk.review.teams import current_person, current_team
    from reviewdesk.store.cache import Cache
    from reviewdesk.store.log.log import every_log, open_log
    from reviewdesk.store.reviews import locate

    settings, key = config.load(), one_line(args.id).lower()
    located = None if args.team else locate(Cache(settings.home), key)
    team = located.team if located else current_team(settings, args.team)
    log = open_log(settings, team)
    for holder in [log] if args.team else [log, *every_log(settings.home)]:
        if records := records_named(holder, key):
            break
    else:
        raise BadInput(f"The log of {team} holds nothing under {key[:40]}. See 'reviewdesk history'.")
    forget(holder, current_person(), records, cache_scrub(settings))
    print(f"Erased {counted(len(records), 'record')} here.", flush=True)
    if holder is not log:
        print("That was another team's log. If it has a bank, run 'reviewdesk sync' in its repository.")
    elif exchange := open_memory(settings, team, log, always_allow).exchange:
        try:
            sync_to_the_end(exchange)
        except Unavailable as error:
            raise Unavailable(f"{error} The bank's copy goes at the next 'reviewdesk sync'.") from error
        print(one_line(f"Erased in {exchange.bank.name}. Teammates' copies go at their next sync."))
    return 0
