"""Accept or reject one comment, or many from standard input."""

from __future__ import annotations

from typing import TYPE_CHECKING

from reviewdesk.errors import BadInput

if TYPE_CHECKING:
    import argparse

    from reviewdesk.comments.records import Decision
    from reviewdesk.review.choices import DecisionRequest
    from reviewdesk.review.decisions import CommentFinder
    from reviewdesk.store.log.log import Log

_BULK = 1000  # After so many at once, the index is brought up to date here and not in the next review.


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "id",
        metavar="ID",
        help='a comment\'s id, or - to read JSON lines of "id", "verdict", "why", "reason"',
    )
    parser.add_argument("verdict", nargs="?", metavar="accept|reject")
    parser.add_argument(
        "--why", metavar="wrong|kind|once", help="wrong here, never this kind, just this once"
    )
    parser.add_argument("--reason", metavar="TEXT", help="with '--why kind' it goes into the rule")


def run(args: argparse.Namespace) -> int:
    if args.id == "-" and (args.verdict or args.why or args.reason):
        raise BadInput("With '-', each line gives its own verdict, why and reason. Leave them out here.")
    if args.id != "-" and not args.verdict:
        raise BadInput("Say which: 'reviewdesk decide ID accept' or 'reviewdesk decide ID reject'.")
    from reviewdesk import config
    from reviewdesk.review.choices import choice_of
    from reviewdesk.review.decisions import CommentFinder
    from reviewdesk.text import one_line

    finder = CommentFinder(config.load())
    if args.id == "-":
        return _decide_all(finder)
    log, decision = _decision(finder, choice_of(args.id, args.verdict, args.why, args.reason))
    log.append([decision])
    comment = decision.comment
    print(one_line(f"{decision.verdict.title()}ed {comment.id} at {comment.as_comment().where}."))
    return 0


def _decide_all(finder: CommentFinder) -> int:
    """A bad line is named, and costs no other line its decision."""
    from reviewdesk.cli.inputs import complain_about, read_input
    from reviewdesk.cli.main import BAD_INPUT
    from reviewdesk.encoding import decode
    from reviewdesk.limits import FINDINGS_BYTES
    from reviewdesk.review.choices import read_choices
    from reviewdesk.text import counted

    made: dict[Log, list[Decision]] = {}
    faults = []
    for number, choice in read_choices(decode(read_input("-", FINDINGS_BYTES))):
        try:
            if isinstance(choice, BadInput):
                raise choice
            log, decision = _decision(finder, choice)
            made.setdefault(log, []).append(decision)
        except BadInput as fault:
            faults.append(f"line {number} was not recorded. {fault}")
    for log, decisions in made.items():
        log.append(decisions)
    print(f"Recorded {counted(sum(map(len, made.values())), 'decision')}.", flush=True)
    for log, decisions in made.items():
        if len(decisions) >= _BULK:
            log.totals()
    complain_about(faults)
    return BAD_INPUT if faults else 0


def _decision(finder: CommentFinder, choice: DecisionRequest) -> tuple[Log, Decision]:
    from reviewdesk.review.decisions import decision_on

    log, person, review, comment, author = finder.find(choice.id)
    return log, decision_on(person, review, comment, choice.verdict, choice.why, choice.reason, author)
