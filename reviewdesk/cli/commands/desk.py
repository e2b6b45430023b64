"""Open the desk. Every import here is late, and in the order that brings the first frame soonest."""

from __future__ import annotations

import gc
import sys
from _thread import start_new_thread
from importlib import import_module
from typing import TYPE_CHECKING

from reviewdesk.cli.main import INCOMPLETE
from reviewdesk.cli.parser import add_review_options

if TYPE_CHECKING:
    import argparse
    from collections.abc import Sequence

    from reviewdesk.cli.wiring.workbench import Bench
    from reviewdesk.core.comment import Severity
    from reviewdesk.view.status import Step


def configure(parser: argparse.ArgumentParser) -> None:
    add_review_options(parser)


def run(args: argparse.Namespace) -> int:
    from reviewdesk import config

    if args.dry_run or not sys.stdout.isatty() or config.env("TERM") == "dumb":
        from reviewdesk.cli.commands import review

        return review.run(args)
    gc.disable()  # Starting makes many objects and next to no garbage. The desk turns it on again.
    from reviewdesk.cli.wiring.workbench import Bench, Options

    return open_desk(Bench(config.load(), Options.of(args)), args.target, args.staged, fail_on=args.fail_on)


def open_desk(
    bench: Bench,
    spec: str | None,
    staged: bool = False,
    tour: Sequence[Step] = (),
    start: str | None = None,
    fail_on: Severity | None = None,
) -> int:
    """With `start`, an action such as "github:inbox", the desk opens with no target and runs that."""
    start_new_thread(_import_the_view, ())
    targets = iter(()) if start else bench.load(spec, staged)
    first = next(targets, None)
    _ = bench.findings  # Read now, so that a bad file is refused before the terminal is touched.
    from reviewdesk.tui.launch import Launch
    from reviewdesk.tui.opening import Opening

    opening = first and Opening(bench, spec, staged, targets, first)
    desk = Launch(bench, bench.config, opening, tour, start).run(bench.aclose)
    if desk.return_code or not desk.session:
        return desk.return_code or 0
    review = desk.session.review
    if (desk.page.status.problems and not review) or (fail_on and not desk.session.finished):
        return INCOMPLETE
    from reviewdesk.cli.commands.review import exit_code

    return exit_code(review, fail_on) if review else 0


def _import_the_view() -> None:
    """While the main thread waits for git."""
    for name in ("tui.launch", "adapters.reviews"):
        import_module(f"reviewdesk.{name}")
