"""Preview, and with --yes send, the accepted and own comments of a pull request's review."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from reviewdesk.cli.parser import add_team
from reviewdesk.errors import BadInput

if TYPE_CHECKING:
    import argparse

    from reviewdesk.config import Config
    from reviewdesk.review.session import Review
    from reviewdesk.store.drafts import Drafts


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("target", metavar="TARGET", help="a pull request link, owner/repo#12 or '#12'")
    add("--yes", "-y", action="store_true", help="send it (default: only print the preview)")
    stance = parser.add_mutually_exclusive_group().add_argument
    for name, meaning in (
        ("comment", "only comment (the default)"),
        ("approve", "approve the pull request"),
        ("request-changes", "request changes"),
    ):
        stance(f"--{name}", dest="stance", action="store_const", const=name, help=meaning)
    add("--body", metavar="TEXT", help="a summary to open the review (default: the one written at the desk)")
    add_team(parser)


def run(args: argparse.Namespace) -> int:
    from reviewdesk import config
    from reviewdesk.cli.paint import page_width, print_spans
    from reviewdesk.forge.planning import plan_post
    from reviewdesk.forge.registry import open_forge
    from reviewdesk.forge.sending import SUMMARY_DRAFT, post_review
    from reviewdesk.review.posting import draft_of
    from reviewdesk.view.pages.post_preview import preview
    from reviewdesk.view.spans import label

    settings = config.load()
    review, drafts = _stored_review(args, settings)
    summary = drafts.latest(SUMMARY_DRAFT) if args.body is None else args.body
    draft = draft_of(review, args.stance or "comment", summary or "")
    forge = open_forge(settings, draft.pull.ref.host)
    planned = plan_post(draft, forge.status(draft.pull.ref))
    print_spans([*preview(planned, draft.pull.ref, page_width(piped=sys.maxsize)), []])
    if planned.submission is None:
        print("Only accepted and own comments are posted. Open it at the desk, or use 'review' and 'decide'.")
    elif args.yes:
        sys.stdout.flush()
        receipt = post_review(forge, draft, planned)
        print_spans([[(label(receipt.text), "good"), (f" {label(receipt.url or '')}", "")]])
        if args.body is None and summary:
            drafts.used(SUMMARY_DRAFT, summary)
    else:
        print("Nothing was sent. Add --yes to post this.")
    return 0


def _stored_review(args: argparse.Namespace, settings: Config) -> tuple[Review, Drafts]:
    from reviewdesk.app import App, AppOptions, refuse
    from reviewdesk.forge.github.links import pull_ref
    from reviewdesk.forge.registry import load_reviewed_pull
    from reviewdesk.review.teams import remote_team, repo_team

    if not (ref := pull_ref(args.target, remote_team)):
        raise BadInput(f"'{args.target}' is not a pull request. Name one by its link, or as owner/repo#12.")
    team = repo_team(ref.repo, settings, args.team)
    bench, target = App(settings, AppOptions.of(args)), load_reviewed_pull(ref, settings, team)
    # The review is only restored, never run, so no source is asked and nothing is spent.
    return bench.review(target, refuse), bench.drafts(target)
