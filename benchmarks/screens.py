"""Each screen, and the commands that no other benchmark times, on a short and a long log.

python -m benchmarks.screens [DECISIONS...]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.log_speed import best, decisions
from reviewdesk import config
from reviewdesk.store.log.log import open_log
from tests.terminal import Terminal
from tests.world import COMMAND, TEAM, Cli, Repo

SCREENS = {
    "help": ("?", "half a page down"),
    "memory": ("m", "decisions"),
    "insights": ("i", "made before"),
    "comments": ("l", "Type to narrow"),
    "files": ("p", "Type to narrow"),
    "targets": ("t", "Paste a link"),
    "writing": ("c", "category"),
}
COMMANDS = ("--help", "team", "doctor", "lesson", "practice", "ask what", "completions bash", "demo")


def until(terminal, text, since):
    terminal.wait(text)
    return f"{1000 * (time.perf_counter() - since):,.0f}"


def measure(size, folder):
    os.environ["REVIEWDESK_HOME"] = str(folder / "state")
    repo = Repo(folder / "shop")
    repo.commit(files={"app.py": "".join(f"value_{n} = {n}\n" for n in range(200))})
    open_log(config.load(), TEAM).append(list(decisions(size)))
    findings = repo.findings({"path": "app.py", "line": 1, "message": "Name it."})
    (comment,) = Cli(repo.path).comments("--findings", findings)
    started = time.perf_counter()
    with Terminal([], cwd=repo.path, size=(100, 30)) as terminal:
        times = {"first screen": until(terminal, "value_0", started)}
        for name, (key, text) in SCREENS.items():
            terminal.rest(0.6)
            pressed = time.perf_counter()
            terminal.send(key)
            times[name] = until(terminal, text, pressed)
            terminal.send("\x1b")

    def command(*words, times=5):
        def run():
            subprocess.run(words, cwd=repo.path, input=b"", check=True, capture_output=True)

        return f"{best(run, times):,.0f}"

    times["bare Python"] = command(sys.executable, "-c", "pass")
    times |= {words: command(COMMAND, *words.split()) for words in COMMANDS}
    Cli(repo.path)("decide", comment["id"], "reject")
    times["forget"] = command(COMMAND, "forget", comment["id"], times=1)
    print(f"{size:,} decisions, ms:", ", ".join(f"{name} {took}" for name, took in times.items()))


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or (100, 10_000, 100_000)):
        with tempfile.TemporaryDirectory() as folder:
            measure(size, Path(folder))
