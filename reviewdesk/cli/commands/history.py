"""List the standing decisions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from reviewdesk.cli.parser import add_json, add_team
from reviewdesk.errors import BadInput

if TYPE_CHECKING:
    import argparse

    from reviewdesk.comments.records import Decision

_ON_A_TERMINAL = 50


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="WORD", help="list only decisions that have all of these")
    parser.add_argument(
        "--latest",
        type=int,
        metavar="N",
        help=f"only so many (default: {_ON_A_TERMINAL} on a terminal, else all)",
    )
    add_team(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    import json
    import sys

    from reviewdesk import config
    from reviewdesk.review.teams import current_team
    from reviewdesk.store.log.log import open_log

    if args.latest is not None and not 0 < args.latest < 2**63:
        raise BadInput("--latest takes a number from 1 up.")
    settings = config.load()
    log = open_log(settings, current_team(settings, args.team))
    latest = args.latest or (_ON_A_TERMINAL if sys.stdout.isatty() and not args.json else None)
    decisions = log.standing(containing=" ".join(args.words), latest=latest)
    if args.json:
        lines = ",\n ".join(json.dumps(_public(decision)) for decision in decisions)
        print(f"[{lines}]")
    else:
        from reviewdesk.cli.paint import print_spans
        from reviewdesk.view.pages.memory_rows import printed_history

        print_spans(printed_history(decisions, log.totals()))
    if damaged := log.damaged_lines():
        from reviewdesk.cli.inputs import complain_about
        from reviewdesk.text import counted

        complain_about([f"Skipped {counted(damaged, 'torn or damaged line')} in {log.path}."])
    return 0


def _public(decision: Decision) -> dict[str, object]:
    comment = decision.comment
    return {
        "id": comment.id,
        "verdict": decision.verdict,
        "category": comment.category,
        "reason": decision.reason,
        "path": comment.path,
        "by": decision.by,
        "at": decision.at.isoformat(),
        "why": decision.why,
        "line": comment.line,
        "message": comment.message,
        "source": comment.source,
        "link": decision.link,
        "record": decision.id,
    }
