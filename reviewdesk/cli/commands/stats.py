"""Repeats, acceptance and cost, for a period."""

from __future__ import annotations

from typing import TYPE_CHECKING

from reviewdesk.cli.output import print_json
from reviewdesk.cli.parser import add_json, add_team
from reviewdesk.errors import BadInput

if TYPE_CHECKING:
    import argparse

    from reviewdesk.insights.figures import Insights


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--period", "--since", help="such as 30d, 8w, 6m, a first day (2026-01-31), or all (default: 90d)"
    )
    parser.add_argument(
        "--open",
        metavar="ROW",
        help="list what a row counts: a file, category, week, source or model, the start of a message, "
        "or mistakes, decisions, fixes or requests",
    )
    add_json(parser)
    add_team(parser)


def run(args: argparse.Namespace) -> int:
    from reviewdesk import config
    from reviewdesk.insights.stats import DEFAULT_PERIOD, as_json, insights, start_of
    from reviewdesk.review.teams import current_team
    from reviewdesk.store.log.log import open_log

    if args.json and args.open is not None:
        raise BadInput("--open prints text. Leave out either it or --json.")
    settings, since = config.load(), start_of(DEFAULT_PERIOD if args.period is None else args.period)
    team = current_team(settings, args.team)
    found = insights(open_log(settings, team), since)
    if args.json:
        print_json(as_json(team, found))
    else:
        _print(team, found, args.open)
    return 0


def _print(team: str, found: Insights, row: str | None) -> None:
    from reviewdesk.cli.paint import page_width, print_spans
    from reviewdesk.view.pages.breakdowns import breakdown_rows
    from reviewdesk.view.pages.stats_page import stats_page
    from reviewdesk.view.spans import label

    width = page_width()
    if row is None:
        entries = stats_page(found, width)
    else:
        rows = [entry for entry in stats_page(found, width, top=None) if entry.name]
        named = [entry for entry in rows if entry.name == row]
        if not (named := named or [entry for entry in rows if entry.name.lower().startswith(row.lower())]):
            raise BadInput(f"No row is called '{row}' in this period. 'reviewdesk stats' shows them.")
        entries = breakdown_rows(named[0].behind, width)
    period = f"since {found.since.astimezone():%Y-%m-%d}" if found.since else "all time"
    print_spans([[(label(team), "strong"), (f"  {period}", "muted")], []])
    print_spans(line for entry in entries for line in entry.lines)
