"""The machines that the user has allowed a team's code to go to."""

import json
import os

from reviewdesk.store.files import replace_file, team_folder

FORMAT_VERSION = 1


class AllowedHosts:
    def __init__(self, home: str, team: str) -> None:
        self._path = os.path.join(team_folder(home, team), "hosts.json")

    def hosts(self) -> list[str]:
        try:
            with open(self._path, "rb") as file:
                return list(json.load(file)["hosts"])
        except (OSError, ValueError, KeyError, TypeError):  # In doubt, ask again.
            return []

    def add(self, host: str) -> None:
        replace_file(
            self._path, json.dumps({"version": FORMAT_VERSION, "hosts": [*self.hosts(), host]}).encode()
        )
