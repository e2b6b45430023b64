"""Whether ten times the findings cost at most ten times the time and memory, however they lie.

python -m benchmarks.review_scale [FINDINGS...]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.world import COMMAND, Repo

# For finding n: its file, the line of code that it is about, and how it names that line.
SHAPES = {
    "100 in each file": lambda n: (f"m{n // 100}.py", n % 100, {"line": n % 100 + 1}),
    "all in one file": lambda n: ("m.py", n, {"line": n + 1}),
    "one file, by quote": lambda n: ("m.py", n, {"quote": code(n)}),
    "all on one line": lambda n: ("m.py", 0, {"line": 1}),
}


def code(number):
    return f"item_{number} = load({number})"


def prepared(folder, shape, count):
    repo = Repo(folder / "shop")
    repo.commit("Start")
    findings, lengths = [], {}
    for number in range(count):
        path, line, place = shape(number)
        lengths[path] = line + 1
        findings.append({"path": path, "category": "bug", "message": f"Problem {number} here.", **place})
    for path, length in lengths.items():
        repo.write(path, "".join(f"{code(line)}\n" for line in range(length)))
    return repo.path, repo.findings(*findings)


def measured(shape, count):
    """Processor seconds and peak megabytes, of the first review and of the same again."""
    with tempfile.TemporaryDirectory() as scratch:
        root, findings = prepared(Path(scratch), shape, count)
        words = [COMMAND, "review", "--json", "--no-model", "--no-analyzers", "--findings", findings]
        environment = {"PATH": os.environ["PATH"], "REVIEWDESK_HOME": f"{scratch}/home"}
        for _ in range(2):
            process = subprocess.Popen(words, cwd=root, env=environment, stdout=subprocess.DEVNULL)
            _, status, used = os.wait4(process.pid, 0)
            assert status == 0
            yield used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


if __name__ == "__main__":
    print("Target: ten times the findings take at most ten times the time and memory.")
    for name, shape in SHAPES.items():
        for count in map(int, sys.argv[1:] or (2_000, 20_000)):
            first, again = (f"{seconds:.2f} s, {peak:.0f} MB" for seconds, peak in measured(shape, count))
            print(f"{name:<20}{count:>8,} findings: {first}; again {again}", flush=True)
