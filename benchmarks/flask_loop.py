"""The whole loop on real pull requests, in a real terminal, with real servers.

    python -m benchmarks.flask_loop FLASK_CLONE --data DIR

Every listed merge is opened. Then one of the model's comments is rejected as "never this kind", and the
prompt that was sent for the next pull request is printed.
"""

import argparse
import os
import re
import tempfile
import uuid
from itertools import pairwise
from pathlib import Path

from reviewdesk import config
from reviewdesk.app import App, AppOptions
from tests.live.conftest import Server
from tests.terminal import Terminal

SIZE = (160, 50)
WAIT_SECONDS = 600


def opens(clone, commit):
    with Terminal([commit], cwd=clone, size=SIZE) as desk:
        desk.wait(lambda: re.search(r"\d+ open", desk.text) and re.search(r"\d [+-] ", desk.text))
        return desk.quit() == 0


def reviewed(desk):
    desk.wait(
        lambda: re.search(r"tokens|incomplete", desk.text) and "esc" not in desk.text.split("\n")[-1],
        WAIT_SECONDS,
    )
    desk.rest(2)
    return int(re.search(r"(\d+) open", desk.text)[1])


def teach(clone, commits):
    """Reject the first comment that the model places, and return the pull request after that one."""
    for commit, following in pairwise(commits):
        with Terminal([commit], cwd=clone, size=SIZE) as desk:
            if reviewed(desk):
                desk.send("nRkwe do not want this\r")
                desk.wait("memory settling")
                desk.wait("memory settled", 60)
                print(desk.text)
                return following
    raise SystemExit("The model placed no comment on any pull request.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone")
    parser.add_argument("--data", type=Path, required=True, help="see docs/benchmarks.md")
    args = parser.parse_args()
    clone, commits = args.clone, (args.data / "flask-prs.txt").read_text().split()[1::2]
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(REVIEWDESK_HOME=folder, REVIEWDESK_TEAM=f"loop-{uuid.uuid4().hex[:8]}")
        print(f"{sum(opens(clone, commit) for commit in commits)} of {len(commits)} merges open", flush=True)
        Path(folder, "config.toml").write_text(f"[model]\ncontext_tokens = 4096\ntimeout = {WAIT_SECONDS}\n")
        with (
            Server("hindsight", Path(folder)).running() as bank,
            Server("model", Path(folder)).running() as model,
        ):
            os.environ.update(HINDSIGHT_API_URL=bank.url, REVIEWDESK_BASE_URL=f"{model.url}/v1")
            following = teach(clone, commits)
            with Terminal([following], cwd=clone, size=SIZE) as desk:
                reviewed(desk)
                desk.send("m2")
                desk.rest(2)
                print(desk.text)
                desk.send("\x1b")
                desk.rest()
                desk.quit()
        app = App(config.load(), AppOptions(cwd=clone))
        print(app.store(app.load_whole(following)).prompts()[0][:3000])


if __name__ == "__main__":
    main()
