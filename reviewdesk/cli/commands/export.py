"""Write the team's log, for a teammate to import."""

import argparse

from reviewdesk.cli.parser import add_team
from reviewdesk.errors import BadInput


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: standard output")
    add_team(parser)


def run(args: argparse.Namespace) -> int:
    import os

    from reviewdesk import config
    from reviewdesk.hindsight.export import write_export
    from reviewdesk.review.teams import current_team
    from reviewdesk.store.log.log import open_log
    from reviewdesk.text import counted, one_line

    settings = config.load()
    team = current_team(settings, args.team)
    log = open_log(settings, team)
    records = log.shared()
    text = write_export(team, records)
    if args.file == "-":
        print(text, end="")
        return 0
    if os.path.realpath(args.file) == os.path.realpath(log.path):
        raise BadInput("That file is the log itself. Name another.")
    try:
        with open(args.file, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(text)
    except OSError as error:
        raise BadInput(f"Cannot write {args.file}: {error.strerror}. Name another file.") from error
    print(one_line(f"Wrote {counted(len(records), 'record')} of {team} to {args.file}."))
    return 0
