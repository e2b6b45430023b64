"""Take back a decision."""

import argparse


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="the comment's id")


def run(args: argparse.Namespace) -> int:
    from reviewdesk import config
    from reviewdesk.review.decisions import CommentFinder, undo
    from reviewdesk.text import one_line

    log, person, _, comment, _ = CommentFinder(config.load()).find(args.id.strip().lower())
    undone = undo(log, person, comment.id)
    print(one_line(f"Took back the {undone.verdict} of {comment.id} at {comment.where}."))
    for earlier in log.standing(comments=[comment.id]):
        if earlier.by == person:
            print(f"Your {earlier.verdict} from {earlier.at.date()} stands again. Undo once more to drop it.")
    return 0
