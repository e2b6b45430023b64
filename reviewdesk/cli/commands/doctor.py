"""What is configured, whether it answers, and what to do next."""

from __future__ import annotations

from typing import TYPE_CHECKING

from reviewdesk.cli.main import INCOMPLETE
from reviewdesk.cli.output import print_json
from reviewdesk.cli.parser import add_json, add_team

if TYPE_CHECKING:
    import argparse

_SIGNS = {"ok": ("✓", "good"), "off": ("·", "muted"), "failed": ("✗", "bad")}


def configure(parser: argparse.ArgumentParser) -> None:
    add_team(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    import asyncio

    from reviewdesk import config
    from reviewdesk.cli.health import examine
    from reviewdesk.cli.paint import print_spans
    from reviewdesk.view.spans import label

    results = asyncio.run(examine(config.load(), args.team))
    if args.json:
        print_json([result._asdict() for result in results])
    else:
        print_spans(
            [_SIGNS[state], (f" {part:<10}", "strong"), (label(text), "")] for part, state, text in results
        )
    return INCOMPLETE if any(result.state == "failed" for result in results) else 0
