"""Every command, and the exit codes. A new command takes one line here."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Callable


# Each command's module in commands/, which has `configure_NAME` and `run_NAME`, and its line of help.
COMMANDS = {
    "review": ("review", "review a target without a screen"),
    "decide": ("decide", "accept or reject a comment"),
    "undo": ("decide", "take back your decision on a comment"),
    "comments": ("agents", "print the accepted and own comments as a work list for an agent"),
    "comment": ("agents", "add an agent's comment, or your own, to the current review"),
    "reply": ("agents", "answer a comment on the desk"),
    "mcp": ("agents", "serve the review to a coding agent, on standard input and output"),
    "skill": ("agents", "print a skill file that teaches an agent these commands"),
    "history": ("history", "list the standing decisions"),
    "rules": ("history", "list, add or remove rules"),
    "stats": ("stats", "show repeats, acceptance and cost"),
    "ask": ("sharing", "ask the team's memory a question"),
    "lesson": ("stats", "list remembered fixes, or add your own line to one"),
    "practice": ("stats", "a checklist and a drill from your own past mistakes"),
    "inbox": ("pull_requests", "list the pull requests that wait for you"),
    "post": ("pull_requests", "post accepted and own comments to a pull request"),
    "learn": ("pull_requests", "turn the outcomes of past review comments into decisions"),
    "team": ("team", "show, rename or merge the team"),
    "sync": ("sharing", "exchange records with the team's bank"),
    "export": ("sharing", "write the team's log"),
    "import": ("sharing", "merge an exported log"),
    "forget": ("sharing", "erase a record's text everywhere"),
    "replay": ("replay", "measure the learning on a repository's history"),
    "demo": ("demo", "see it learn, in a throw-away repository"),
    "doctor": ("doctor", "check what is configured and whether it answers"),
    "completions": ("doctor", "print a shell's completion script"),
}
FAILED_ON, BAD_INPUT, INCOMPLETE, INTERRUPTED, BROKEN_PIPE = 1, 2, 3, 130, 141


def command_functions(name: str) -> tuple[Callable[[ArgumentParser], None], Callable[[Namespace], int]]:
    module = import_module(f"reviewdesk.cli.commands.{COMMANDS[name][0]}")
    return getattr(module, f"configure_{name}"), getattr(module, f"run_{name}")
