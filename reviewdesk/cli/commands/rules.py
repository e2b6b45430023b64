"""List, add, limit and remove rules."""

from __future__ import annotations

from typing import TYPE_CHECKING

from reviewdesk.cli.output import print_json
from reviewdesk.cli.parser import add_json, add_team
from reviewdesk.comments.comment import CATEGORIES
from reviewdesk.errors import BadInput

if TYPE_CHECKING:
    import argparse

    from reviewdesk.comments.comment import Category
    from reviewdesk.rules.rule import Rule
    from reviewdesk.store.log.log import Log

_EXAMPLES = """examples:
  reviewdesk rules add --category docs --path 'tests/' "Tests need no docstrings."
  reviewdesk rules add --category validation --favour
  reviewdesk rules add "We target Python 3.11: suggest nothing newer."
  reviewdesk rules limit no-style --path 'legacy/'
  reviewdesk rules remove no-docs

A rule with a category is applied to every source. One without only instructs the model."""
_PUBLIC = ("id", "text", "category", "effect", "accepted", "rejected", "origin", "paths", "by", "at")


def configure(parser: argparse.ArgumentParser) -> None:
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


def run(args: argparse.Namespace) -> int:

    from reviewdesk import config
    from reviewdesk.review.teams import current_team
    from reviewdesk.store.log.log import open_log

    settings = config.load()
    log = open_log(settings, current_team(settings, args.team))
    if args.action == "list":
        if args.words or args.category or args.path:
            raise BadInput("To make a rule, say 'reviewdesk rules add ...'. See 'reviewdesk rules --help'.")
        done, rules = "", log.rules()
    else:
        done, rule = _change(log, args)
        rules = [rule]
    if args.json:
        public = [{name: getattr(rule, name) for name in _PUBLIC} for rule in rules]
        print_json(public[0] if done else public)
    else:
        from reviewdesk.cli.paint import print_spans
        from reviewdesk.view.pages.memory_rows import printed_rules

        print_spans(printed_rules(rules, done))
    return 0


def _change(log: Log, args: argparse.Namespace) -> tuple[str, Rule]:
    from reviewdesk.review import rule_edits as steering
    from reviewdesk.review.teams import current_person

    person, text = current_person(), " ".join(args.words)
    if args.action == "add":
        category = _category(args.category) if args.category else None
        if category is None and text.lower() in CATEGORIES:
            category, text = _category(text), ""
        return "Added", steering.add_rule(log, person, text, category, args.effect, args.path)
    if not (name := text or args.category):
        raise BadInput(
            f"Name the rule: 'reviewdesk rules {args.action} ID'. 'reviewdesk rules' lists the ids."
        )
    rule = steering.rule_named(log.rules(), name)
    if args.action == "remove":
        steering.remove_rule(log, person, rule)
        return "Removed", rule
    if not args.path:
        raise BadInput("Say where the rule applies, with --path PATTERN.")
    return "Limited", steering.limit_rule(log, person, rule, args.path)


def _effect(written: str) -> str:
    return written.lower().replace("favor", "favour")


def _category(written: str) -> Category:
    from reviewdesk.comments.labels import category_of
    from reviewdesk.config import unknown_name_message

    if category := category_of(written):
        return category
    raise BadInput(f"The category {unknown_name_message(written[:40], CATEGORIES)}.")
