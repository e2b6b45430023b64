"""Ask the team's memory a question."""

from __future__ import annotations

from typing import TYPE_CHECKING

from reviewdesk.cli.output import print_json
from reviewdesk.cli.parser import add_json, add_team
from reviewdesk.errors import BadInput
from reviewdesk.text import clean, one_line

if TYPE_CHECKING:
    import argparse

    from reviewdesk.hindsight.messages import MemoryAnswer


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("question", nargs="+", metavar="QUESTION", help='"what do we keep getting wrong?"')
    add_team(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    import asyncio
    import contextlib

    from reviewdesk import config
    from reviewdesk.hindsight.memory import always_allow, open_memory
    from reviewdesk.review.teams import current_team
    from reviewdesk.store.log.log import open_log

    question = one_line(" ".join(args.question))
    if not any(map(str.isalnum, question)):
        raise BadInput('The question is empty. Try: reviewdesk ask "what do we keep getting wrong?"')
    settings = config.load()
    team = current_team(settings, args.team)

    async def ask() -> MemoryAnswer:
        memory = open_memory(settings, team, open_log(settings, team), always_allow)
        async with contextlib.aclosing(memory):
            return await memory.ask(question)

    answer = asyncio.run(ask())
    if args.json:
        memories = [used._asdict() for used in answer.memories]
        print_json(answer._asdict() | {"memories": memories})
        return 0
    print(clean(answer.text.replace("\r\n", "\n")).strip())
    if answer.memories:
        print("\nMemories used:", *(f"- {one_line(used.text)}" for used in answer.memories), sep="\n")
    if answer.local_because:
        print(f"\nAnswered from the local log. {one_line(answer.local_because)}")
    return 0
