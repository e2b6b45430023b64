"""Take back a decision."""

import argparse


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="the comment's id")


def run(args: argparse.Namespace) -> int:
    from reviewdesk import config
    from reviewdesk.app import App
    from reviewdesk.text import one_line

    comment, undone, restored = App(config.load()).undo(args.id.strip().lower())
    print(one_line(f"Took back the {undone.verdict} of {comment.id} at {comment.where}."))
    if restored:
        print(f"Your {restored.verdict} from {restored.at.date()} stands again. Undo once more to drop it.")
    return 0
