"""A checklist and one drill from the user's own past mistakes."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from reviewdesk.cli.output import print_json
from reviewdesk.cli.parser import add_json, add_team

if TYPE_CHECKING:
    import argparse

    from reviewdesk.insights.weak_spots import Practice


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--reveal", action="store_true", help="show the drill's answer without waiting")
    add_json(parser)
    add_team(parser)


def run(args: argparse.Namespace) -> int:
    from reviewdesk import config
    from reviewdesk.insights.weak_spots import Drills
    from reviewdesk.review.teams import current_person, current_team
    from reviewdesk.store.cache import Cache
    from reviewdesk.store.log.log import open_log

    settings = config.load()
    team = current_team(settings, args.team)
    drills = Drills(open_log(settings, team), team, current_person(), Cache(settings.home))
    found = drills.next()
    if args.json:
        print_json(_as_json(found))
    elif _shown(found, args.reveal) and found.drill:
        drills.done(found.drill)
    return 0


def _shown(found: Practice, reveal: bool) -> bool:
    """Whether the user went on to the answer."""
    from reviewdesk.cli.paint import page_width, print_spans
    from reviewdesk.view.pages.practice import EMPTY, answer, checklist, question

    width = page_width()
    print_spans(checklist(found.checklist, width))
    if found.drill is None:
        print_spans([] if found.checklist else [[(EMPTY, "")]])
        return False
    print_spans(question(found.drill, width))
    if not reveal:
        print("Press Enter to reveal the fix, or run 'reviewdesk practice --reveal'.", flush=True)
        if not sys.stdin.buffer.readline():
            return False
    print_spans(answer(found.drill, width))
    return True


def _as_json(found: Practice) -> dict[str, Any]:
    from reviewdesk.insights.sightings import shown_fix
    from reviewdesk.view.pages.practice import examples, faulty_code

    drill = found.drill
    return {
        "checklist": [spot._asdict() | {"examples": examples(times)} for spot, times in found.checklist],
        "drill": drill
        and {
            "id": drill.comment.id,
            "path": drill.comment.path,
            "code": faulty_code(drill),
            "problem": drill.comment.message,
            "fix": shown_fix(drill.fix) if drill.fix else drill.comment.suggestion,
        },
    }
