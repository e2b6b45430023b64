"""`history` and `rules`: the team's decisions, and the rules that stand."""

from __future__ import annotations

import json
import sys
from typing import TYPE_CHECKING

from reviewdesk.cli.console import complain_about, print_json, print_spans
from reviewdesk.cli.parser import add_json, add_team, app_for
from reviewdesk.comments.comment import CATEGORIES
from reviewdesk.config import unknown_name_message
from reviewdesk.errors import BadInput
from reviewdesk.text import counted

if TYPE_CHECKING:
    import argparse

    from reviewdesk.comments.comment import Category
    from reviewdesk.rules.rule import Rule
    from reviewdesk.store.log.log import Log


_ON_A_TERMINAL = 50
_EXAMPLES = """examples:
  reviewdesk rules add --category docs --path 'tests/' "Tests need no docstrings."
  reviewdesk rules add --category validation --favour
  reviewdesk rules add "We target Python 3.11: suggest nothing newer."
  reviewdesk rules limit no-style --path 'legacy/'
  reviewdesk rules remove no-docs

A rule with a category is applied to every source. One without only instructs the model."""


def configure_history(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="WORD", help="list only decisions that have all of these")
    parser.add_argument(
        "--latest",
        type=int,
        metavar="N",
        help=f"only so many (default: {_ON_A_TERMINAL} on a terminal, else all)",
    )
    add_team(parser)
    add_json(parser)


def run_history(args: argparse.Namespace) -> int:

    from reviewdesk.review.public_json import decision_json

    if args.latest is not None and not 0 < args.latest < 2**63:
        raise BadInput("--latest takes a number from 1 up.")
    app = app_for(args)
    log = app.log
    latest = args.latest or (_ON_A_TERMINAL if sys.stdout.isatty() and not args.json else None)
    decisions = log.standing(containing=" ".join(args.words), latest=latest)
    if args.json:
        lines = ",\n ".join(json.dumps(decision_json(decision)) for decision in decisions)
        print(f"[{lines}]")
    else:
        from reviewdesk.view.pages.memory_rows import printed_history

        print_spans(printed_history(decisions, log.totals()))
    if damaged := log.damaged_lines():
        complain_about([f"Skipped {counted(damaged, 'torn or damaged line')} in {log.path}."])
    return 0


def configure_rules(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    add = parser.add_argument
    add("action", nargs="?", type=str.lower, choices=("list", "add", "limit", "remove"), default="list")
    add("words", nargs="*", metavar="TEXT|ID", help="the new rule's text, or the id of the rule to change")
    add("--category", help="one of " + ", ".join(CATEGORIES))
    add(
        "--path",
        "--paths",
        action="append",
        default=[],
        metavar="PATTERN",
        help="only here, as in .gitignore",
    )
    add("--effect", type=_effect, choices=("hold", "favour"), default="hold", help="default: hold")
    add("--favour", "--favor", dest="effect", action="store_const", const="favour", help="keep raising them")
    add_team(parser)
    add_json(parser)


def run_rules(args: argparse.Namespace) -> int:

    from reviewdesk.review.public_json import rule_json

    app = app_for(args)
    log = app.log
    if args.action == "list":
        if args.words or args.category or args.path:
            raise BadInput("To make a rule, say 'reviewdesk rules add ...'. See 'reviewdesk rules --help'.")
        done, rules = "", log.rules()
    else:
        done, rule = _change_rule(log, app.person, args)
        rules = [rule]
    if args.json:
        public = [rule_json(rule) for rule in rules]
        print_json(public[0] if done else public)
    else:
        from reviewdesk.view.pages.memory_rows import printed_rules

        print_spans(printed_rules(rules, done))
    return 0


def _change_rule(log: Log, person: str, args: argparse.Namespace) -> tuple[str, Rule]:
    from reviewdesk.review import rule_edits

    text = " ".join(args.words)
    if args.action == "add":
        category = _category(args.category) if args.category else None
        if category is None and text.lower() in CATEGORIES:
            category, text = _category(text), ""
        return "Added", rule_edits.add_rule(log, person, text, category, args.effect, args.path)
    if not (name := text or args.category):
        raise BadInput(
            f"Name the rule: 'reviewdesk rules {args.action} ID'. 'reviewdesk rules' lists the ids."
        )
    rule = rule_edits.rule_named(log.rules(), name)
    if args.action == "remove":
        rule_edits.remove_rule(log, person, rule)
        return "Removed", rule
    if not args.path:
        raise BadInput("Say where the rule applies, with --path PATTERN.")
    return "Limited", rule_edits.limit_rule(log, person, rule, args.path)


def _effect(written: str) -> str:
    return written.lower().replace("favor", "favour")


def _category(written: str) -> Category:
    from reviewdesk.comments.labels import category_of

    if category := category_of(written):
        return category
    raise BadInput(f"The category {unknown_name_message(written[:40], CATEGORIES)}.")
