"""Shell completions, made from the same parsers that read the command line."""

import argparse
from importlib import import_module

from reviewdesk.cli.main import COMMANDS, command_module
from reviewdesk.cli.parser import add_review_options

_FILES = ("target", "findings", "file", "prs", "repo")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", type=str.lower, choices=("bash", "zsh", "fish"))


def run(args: argparse.Namespace) -> int:
    import shtab

    whole = argparse.ArgumentParser("reviewdesk", add_help=True)
    add_review_options(whole, target=False)
    commands = whole.add_subparsers()
    parsers = [whole]
    for name, summary in COMMANDS.items():
        parsers.append(commands.add_parser(name, help=summary))
        import_module(command_module(name)).configure(parsers[-1])
    for action in (action for parser in parsers for action in parser._actions if action.dest in _FILES):
        vars(action)["complete"] = shtab.FILE
    print(shtab.complete(whole, args.shell))
    return 0
