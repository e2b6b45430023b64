"""How soon an outside change shows on the open desk, and what the desk costs while nothing happens.

python -m benchmarks.watch_speed FILES FOLDER     # Linux. FOLDER keeps the repository between runs.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.terminal import Terminal
from tests.world import Cli, Repo

ROUNDS, IDLE_SECONDS, FILES_IN_A_FOLDER = 7, 20, 20
WORDS = ["Apple", "Birch", "Cedar", "Daisy", "Elder", "Fennel", "Ginger"]  # Alike comments would merge.


def repository(files: int, folder: Path) -> Repo:
    """As many files again lie in an ignored node_modules, ten to a folder."""
    if folder.exists():
        repo = Repo.__new__(Repo)
        repo.path = folder
        repo.git("checkout", "-qf", "main")
    else:
        repo = Repo(folder)
        for number in range(files):
            part = number // FILES_IN_A_FOLDER
            repo.write(f"src/{part // 50}/{part}/m{number}.py", f"x = {number % 100}\n")
            repo.write(f"node_modules/{number // 10}/m{number}.js", "")
        repo.commit(files={".gitignore": "node_modules/\n", "app.py": "start = 0\n"})
        time.sleep(1.1)  # Git reads every file that is as young as its index.
        repo.git("status")
    repo.git("checkout", "-qB", "work")
    return repo


def cpu_seconds(pid: int) -> float:
    """With that of its finished children."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def main(files: int, folder: Path) -> None:
    repo = repository(files, folder)
    cli, times = Cli(repo.path), dict[str, list[float]]()
    repo.write("app.py", "start = 1\n")
    with Terminal([], repo.path, size=(120, 60)) as desk:

        def shows(kind: str, text: str) -> None:
            """From the end of the outside command."""
            start = time.monotonic()
            desk.wait(text)
            times.setdefault(kind, []).append(time.monotonic() - start)
            desk.rest(1.2)

        desk.wait("start = 1")
        desk.rest(5)
        for turn in range(ROUNDS):
            repo.write("app.py", f"start = 1\nturn = {turn}\n")
            shows("edit", f"turn = {turn}")
            comment = cli.json("comment", "app.py:1", WORDS[turn], "--as", "bench")
            shows("comment", WORDS[turn])
            cli("decide", comment["id"], "accept")
            shows("decision", f"{turn + 1} accepted")
        for turn in range(ROUNDS):
            repo.git("commit", "-qa", "-m", f"Title {turn}", *(["--amend"] if turn else []))
            shows("commit", f"Title {turn}")
        desk.rest(3)
        pid = desk.process.pid
        before, sent = cpu_seconds(pid), desk.rest(IDLE_SECONDS)
        share = (cpu_seconds(pid) - before) / IDLE_SECONDS
        watches = sum(it.read_text().count("inotify wd") for it in Path(f"/proc/{pid}/fdinfo").iterdir())
    for kind, seconds in times.items():
        print(f"{kind:9} median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")
    print(f"idle: {len(sent)} bytes, {share:.2%} of a core, {watches:,} watches")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["REVIEWDESK_HOME"] = home
        main(int(sys.argv[1]), Path(sys.argv[2]))
