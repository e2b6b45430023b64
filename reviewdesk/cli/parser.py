"""Argument parsing, and the options that several commands share."""

import argparse
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn

from reviewdesk import __version__
from reviewdesk.cli.registry import COMMANDS
from reviewdesk.errors import BadInput

if TYPE_CHECKING:
    from reviewdesk.app import App

# Written out, because importing the comment classes would slow every command's --help.
SEVERITIES = ("critical", "high", "medium", "low")


class CommandParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}. See '{self.prog} --help'.")


def parser_for(name: str, configure: Callable[[argparse.ArgumentParser], None]) -> CommandParser:
    def layout(prog: str) -> argparse.HelpFormatter:
        # Left to find the width itself, argparse imports shutil and three compressors for every command.
        columns = os.get_terminal_size().columns if sys.stdout.isatty() else 0
        return argparse.RawDescriptionHelpFormatter(prog, width=(columns or 80) - 2)

    if name in COMMANDS:
        parser = CommandParser(f"reviewdesk {name}", description=COMMANDS[name][1], formatter_class=layout)
    else:
        commands = "".join(f"\n  {command:<13}{summary}" for command, (_, summary) in COMMANDS.items())
        parser = CommandParser(
            "reviewdesk",
            usage="%(prog)s [TARGET] [options]\n       %(prog)s COMMAND ...",
            description="Open the desk on a pull request, a git range, a patch or a file.",
            epilog=f"commands:{commands}",
            formatter_class=layout,
        )
        parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    configure(parser)
    return parser


def app_for(args: argparse.Namespace) -> "App":
    """The App with the user's settings and these options. Imported late, for a quick --help."""
    from reviewdesk import config
    from reviewdesk.app import App, AppOptions

    return App(config.load(getattr(args, "provider", "")), AppOptions.of(args))


def add_team(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--team", help="the team's name (default: this repository's)")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_provider(parser: argparse.ArgumentParser) -> None:
    names = "groq, openai, anthropic, gemini, openrouter, ollama, claude-code or codex"
    parser.add_argument("--provider", default="", metavar="NAME", help=f"whose model to ask: {names}")


def add_review_options(parser: argparse.ArgumentParser, target: bool = True) -> None:
    add = parser.add_argument
    if target:
        add(
            "target",
            nargs="?",
            metavar="TARGET",
            help="COMMIT, A..B, A...B, a pull request link, owner/repo#12, '#12', a patch, a file, or - for "
            "standard input (default: uncommitted changes, else the branch, else the last commit; "
            "with --fail-on, the branch and the uncommitted changes together)",
        )
    add("--staged", action="store_true", help="review the staged changes")
    add("--findings", action="append", default=[], metavar="FILE", help="add another tool's findings")
    add("--check", action="append", default=[], metavar="COMMAND", help="run a command and pin its errors")
    add_provider(parser)
    add("--no-model", action="store_true", help="ask no model")
    add("--no-analyzers", action="store_true", help="run no built-in analyzer")
    add("--no-memory", action="store_true", help="use no rules, notes or gate")
    add("--fresh", action="store_true", help="ask the model again about unchanged files")
    add("--dry-run", action="store_true", help="print what would be sent, and where")
    add("--allow-host", action="append", default=[], metavar="HOST", help="let the team's code go to HOST")
    add(
        "--fail-on",
        type=str.lower,
        choices=SEVERITIES,
        metavar="SEVERITY",
        help="exit with 1 if an open or accepted comment is this severe: " + ", ".join(SEVERITIES),
    )
    add_team(parser)
