"""Two successive changes through the real pipeline, with a log that is thrown away afterwards."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import argparse

    from reviewdesk.app import App
    from reviewdesk.view.status import TourStep


def configure(parser: argparse.ArgumentParser) -> None:
    """The demo takes no options."""


def run(args: argparse.Namespace) -> int:
    import tempfile
    from pathlib import Path

    from reviewdesk import config
    from reviewdesk.app import App, AppOptions
    from reviewdesk.cli.demo import build

    with tempfile.TemporaryDirectory(prefix="reviewdesk-demo-") as folder:
        repository = Path(folder, "shop")
        steps = build(repository)
        settings = config.load()._replace(home=str(Path(folder, "home")), memory=config.MemorySettings())
        bench = App(settings, AppOptions(no_model=True, team="demo", cwd=str(repository)))
        if not sys.stdout.isatty():
            return _narrate(bench, steps)
        from reviewdesk.cli.commands.desk import open_desk

        return open_desk(bench, steps[0].spec, tour=steps)


def _narrate(bench: App, steps: list[TourStep]) -> int:
    """With no terminal there is nobody to press the keys, so the demo makes the one decision itself."""
    from reviewdesk.cli.commands.review import exit_code, review_whole
    from reviewdesk.cli.report import print_text
    from reviewdesk.comments.comment import STATES

    first = review_whole(bench, bench.load_whole(steps[0].spec))
    print_text(first, STATES)
    for comment in [comment for comment in first.comments.values() if comment.category == "style"]:
        print(f"\nRejecting {comment.id} as 'never this kind'.")
        for rule in first.decide(comment.id, "reject", "kind").rules:
            print(f"New rule: {rule.text}\n")
    second = review_whole(bench, bench.load_whole(steps[1].spec))
    print_text(second, STATES)
    return exit_code(second, None)
