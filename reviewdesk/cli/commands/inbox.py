"""The pull requests that wait for the user: on the desk, or as a list without a terminal."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from reviewdesk.cli.output import print_json
from reviewdesk.cli.parser import add_json

if TYPE_CHECKING:
    import argparse

    from reviewdesk.diff.pull_request import InboxEntry


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-model", action="store_true", help="ask no model about what is opened")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from reviewdesk import config
    from reviewdesk.app import App, AppOptions
    from reviewdesk.diff.pull_request import USUAL_HOST

    bench = App(config.load(), AppOptions.of(args))
    if not args.json and sys.stdin.isatty() and sys.stdout.isatty() and config.env("TERM") != "dumb":
        from reviewdesk.cli.commands.desk import open_desk

        return open_desk(bench, None, start="github:inbox")
    _print(bench.forge(USUAL_HOST).inbox(), args.json)
    return 0


def _print(entries: list[InboxEntry], as_json: bool) -> None:
    from datetime import UTC, datetime

    from reviewdesk.cli.paint import print_spans
    from reviewdesk.view.pickers import EMPTY_INBOX, inbox_rows

    if as_json:
        print_json([_fields(entry) for entry in entries])
    else:
        print_spans([row for row, _ in inbox_rows(entries, datetime.now(UTC), None)] or [[(EMPTY_INBOX, "")]])


def _fields(entry: InboxEntry) -> dict[str, object]:
    fields = entry._asdict()
    del fields["ref"]
    return {"target": str(entry.ref), "url": entry.ref.url, "number": entry.ref.number, **fields}
