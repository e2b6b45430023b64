"""Show the team, give it another name, or merge another into it."""

import argparse
import os

from reviewdesk.cli.output import print_json
from reviewdesk.cli.parser import add_json, add_team
from reviewdesk.config import Config, load
from reviewdesk.core.errors import BadInput
from reviewdesk.core.text import counted, one_line


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        type=str.lower,
        choices=("show", "rename", "merge"),
        help="'rename NAME' gives this team a new name; 'merge NAME' moves that team's log into this one",
    )
    parser.add_argument("name", nargs="?", metavar="NAME")
    add_team(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from reviewdesk.cli.wiring.targets import current_team
    from reviewdesk.core.team import team_named

    config = load()
    team, name = current_team(config, args.team), team_named(args.name or "")
    said = None
    if args.action in ("rename", "merge"):
        if not name:
            raise BadInput(f"Give the name too: 'reviewdesk team {args.action} NAME'.")
        team, said = _rename(config, team, name) if args.action == "rename" else _merge(config, team, name)
        _retire_former(config, team)
    elif name:
        raise BadInput("To show another team, use --team NAME.")
    if said and not args.json:
        print(one_line(said))
    else:
        _show(config, team, args.json)
    return 0


def _rename(config: Config, team: str, name: str) -> tuple[str, str]:
    from reviewdesk.adapters.teams import read_aliases
    from reviewdesk.cli.wiring.log import open_log

    owner = read_aliases(config.home).team(name)
    if name == team:
        return team, f"The team is called {team} already."
    if owner != team and (owner != name or open_log(config, name).ids() - open_log(config, team).ids()):
        raise BadInput(
            f"There is a team called {name} already. To join it: reviewdesk team merge {team} --team {name}"
        )
    _move(config, team, name, renamed=True)
    return name, f"Renamed {team} to {name}. Teammates who share a bank need the same name."


def _merge(config: Config, team: str, name: str) -> tuple[str, str]:
    from reviewdesk.adapters.files import team_folder
    from reviewdesk.adapters.teams import read_aliases
    from reviewdesk.cli.wiring.targets import current_team

    other = read_aliases(config.home).team(name)
    if other == team:
        return team, f"{name} is part of {team} already."
    # This repository's team may join another before it has stored anything.
    if not os.path.isdir(team_folder(config.home, other)) and other != current_team(config):
        raise BadInput(
            f"No team called {name} is known here. Run 'reviewdesk team' in its repository for its name."
        )
    moved = _move(config, other, team, renamed=False)
    return team, f"Merged {other} into {team}: {counted(moved, 'record')} moved."


def _move(config: Config, old: str, new: str, *, renamed: bool) -> int:
    from reviewdesk.adapters.merging import copy_team
    from reviewdesk.adapters.teams import read_aliases, save_aliases

    # Leave to send one team's code to a machine does not extend to another team's.
    moved = copy_team(config.home, old, new, with_hosts=renamed)
    save_aliases(config.home, read_aliases(config.home).joined(old, new, renamed=renamed))
    return moved


def _retire_former(config: Config, team: str) -> None:
    """All of them, so that running the command again finishes one that was interrupted."""
    from reviewdesk.adapters.merging import retire_team
    from reviewdesk.adapters.teams import read_aliases

    for name in read_aliases(config.home).former(team):
        retire_team(config.home, name, team)


def _show(config: Config, team: str, as_json: bool) -> None:

    from reviewdesk.adapters.files import team_folder
    from reviewdesk.adapters.teams import read_aliases
    from reviewdesk.cli.wiring.targets import current_person
    from reviewdesk.core.team import slug

    formerly = read_aliases(config.home).former(team)
    facts = {"person": current_person(), "bank": slug(team), "folder": team_folder(config.home, team)}
    if as_json:
        print_json({"team": team, **facts, "formerly": formerly})
        return
    print(one_line(team))
    for label, value in (*facts.items(), *(("formerly", name) for name in formerly)):
        print(f"  {label:<10}{one_line(value)}")
