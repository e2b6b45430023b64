"""Merge an exported log into the team's. Doing it twice adds nothing."""

import argparse

from reviewdesk.cli.parser import add_team

_BATCH = 10_000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="what 'reviewdesk export' wrote, or - for standard input"
    )
    add_team(parser)


def run(args: argparse.Namespace) -> int:
    from reviewdesk import config
    from reviewdesk.cli.inputs import complain_about, read_input
    from reviewdesk.cli.main import BAD_INPUT
    from reviewdesk.hindsight.export import EXPORT_BYTES, read_export
    from reviewdesk.hindsight.forget import remove_traces
    from reviewdesk.hindsight.memory import cache_scrub
    from reviewdesk.review.teams import current_team
    from reviewdesk.store.log.log import open_log
    from reviewdesk.text import counted, one_line

    settings = config.load()
    team = current_team(settings, args.team)
    log = open_log(settings, team)
    export = read_export(read_input(args.file, EXPORT_BYTES), "That input" if args.file == "-" else args.file)
    remove_traces(log, export.records, cache_scrub(settings))
    starts = range(0, len(export.records), _BATCH)
    new = sum(len(log.merge(export.records[start : start + _BATCH])) for start in starts)
    origin = f" from {export.team}" if export.team not in (None, team) else ""
    known = f"; {len(export.records) - new:,} known already" if new < len(export.records) else ""
    print(one_line(f"Imported {counted(new, 'record')}{origin} into {team}{known}."))
    complain_about(export.faults)
    return BAD_INPUT if export.faults else 0
