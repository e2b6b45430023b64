"""The remembered fixes, and a line of one's own on one of them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from reviewdesk.cli.output import print_json
from reviewdesk.cli.parser import add_json, add_team
from reviewdesk.errors import BadInput

if TYPE_CHECKING:
    import argparse
    from collections.abc import Sequence

    from reviewdesk.insights.sightings import MistakeSighting


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help="the id of the comment that was fixed")
    parser.add_argument(
        "text", nargs="*", metavar="TEXT", help="your line, shown whenever the fix is offered"
    )
    add_json(parser)
    add_team(parser)


def run(args: argparse.Namespace) -> int:
    from reviewdesk import config
    from reviewdesk.insights.sightings import sightings
    from reviewdesk.insights.weak_spots import add_lesson
    from reviewdesk.review.teams import current_person, current_team
    from reviewdesk.store.log.log import open_log

    settings = config.load()
    team = current_team(settings, args.team)
    log = open_log(settings, team)
    key = None if args.id is None else args.id.strip().lower()
    fixed = sightings(fix for fix in log.fix_records() if key in (None, fix.comment.id))
    if key is not None and not fixed:
        raise BadInput(
            f"The log of {team} has no fix for '{key}'. 'reviewdesk lesson' lists those that it has."
        )
    if args.text and (fix := fixed[-1].fix):
        fixed = [fixed[-1]._replace(fix=add_lesson(log, current_person(), fix, " ".join(args.text)))]
    (_print_json if args.json else _print)(fixed)
    return 0


def _print(fixed: Sequence[MistakeSighting]) -> None:
    from reviewdesk.cli.paint import page_width, print_spans
    from reviewdesk.view.pages.breakdowns import Breakdown, breakdown_rows

    if fixed:
        entries = breakdown_rows([Breakdown("Remembered fixes", fixed)], page_width())
        print_spans(line for entry in entries for line in entry.lines)
    else:
        print("No fix is remembered yet. Fix an accepted comment or a failing check, then review again.")


def _print_json(fixed: Sequence[MistakeSighting]) -> None:

    fixes = [
        {
            "id": fix.comment.id,
            "path": fix.comment.path,
            "problem": fix.comment.message,
            "category": fix.comment.category,
            "rule": fix.comment.rule_code,
            "cause": fix.comment.cause,
            "suggestion": fix.comment.suggestion,
            "replaced": fix.replaced,
            "fix": fix.fix,
            "outcome": fix.outcome,
            "lesson": fix.lesson,
            "at": seen.at.isoformat(timespec="seconds"),
        }
        for seen in fixed
        if (fix := seen.fix)
    ]
    print_json(fixes)
