"""The names that teams had before they were renamed or merged."""

import os
from typing import NamedTuple

from reviewdesk.core.errors import Unavailable

FORMAT_VERSION = 1


class Aliases(NamedTuple):
    now: dict[str, str]  # A former name to the present one.
    first: dict[str, str]  # A name that came from renaming, to the first that its team had.

    def team(self, name: str) -> str:
        return self.now.get(name, name)

    def first_name(self, name: str) -> str:
        return self.first.get(name, name)

    def former(self, team: str) -> list[str]:
        return sorted(name for name, present in self.now.items() if present == team)

    def joined(self, old: str, new: str, *, renamed: bool) -> "Aliases":
        now = {name: new if team == old else team for name, team in self.now.items()} | {old: new}
        now.pop(new, None)
        return Aliases(now, self.first | ({new: self.first_name(old)} if renamed else {}))


def read_aliases(home: str) -> Aliases:
    path = _path(home)
    if not os.path.exists(path):
        return Aliases({}, {})
    import json

    try:
        with open(path, "rb") as file:
            stored = json.load(file)
        if stored["version"] > FORMAT_VERSION:
            raise Unavailable(f"{path} is from a newer Review Desk. Upgrade to open it.")
        return Aliases(
            *({name: str(team) for name, team in stored[part].items()} for part in Aliases._fields)
        )
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise Unavailable(
            f"Cannot read the teams' names in {path} ({error}). Repair it, or move it away and rename again."
        ) from error


def save_aliases(home: str, aliases: Aliases) -> None:
    import json

    from reviewdesk.adapters.files import replace_file

    replace_file(_path(home), json.dumps({"version": FORMAT_VERSION, **aliases._asdict()}, indent=1).encode())


def _path(home: str) -> str:
    return os.path.join(home, "aliases.json")
