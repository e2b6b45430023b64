"""The demo's throw-away repository."""

import os
import subprocess
import tomllib
from pathlib import Path

from reviewdesk.errors import Unavailable
from reviewdesk.view.status import TourStep

_SETTINGS = {"user.name": "You", "user.email": "you"}


def build(folder: Path) -> list[TourStep]:
    """Make the repository, and return its changes in order."""
    # None of the user's own settings, hooks or signing keys has any business here.
    environment = {"PATH": os.environ.get("PATH", ""), "GIT_CONFIG_NOSYSTEM": "1"}

    def git(*words: str) -> None:
        try:
            subprocess.run(["git", *words], cwd=folder, env=environment, check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise Unavailable("The demo needs git. Run 'reviewdesk doctor'.") from error

    folder.mkdir()
    git("init", "--initial-branch=main")
    for name, value in _SETTINGS.items():
        git("config", name, value)
    steps, base = [], "main"
    for commit in tomllib.loads(Path(__file__).with_suffix(".toml").read_text())["commits"]:
        if branch := commit.get("branch"):
            git("switch", "--create", branch)
            steps.append(TourStep(f"{base}...{branch}", commit["hint"]))
            base = branch
        for path, content in commit["files"].items():
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_text(content)
        git("add", "--all")
        git("commit", "--message", commit["message"])
    return steps
