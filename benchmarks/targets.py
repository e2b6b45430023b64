"""How long targets take to load as they grow, and how quickly oversized ones are refused.

    python -m benchmarks.targets [LINES...]

Each figure is the best of three fresh processes, under a 1 GB memory cap, and includes the imports.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.make_repo import make
from reviewdesk.limits import MB

LOAD = """
import resource, sys, time
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
start = time.perf_counter()
from reviewdesk.review.targets import load_target
from reviewdesk.config import Config
from reviewdesk.errors import BadInput
times, outcome = [], "read"
try:
    for target in load_target(sys.argv[2] or None, Config(sys.argv[1], ""), cwd=sys.argv[1]):
        times.append(time.perf_counter() - start)
except BadInput as error:
    times.append(time.perf_counter() - start)
    outcome = str(error).partition(". ")[0]
with open("/proc/self/status") as status:
    peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
print(times[0] * 1000, times[-1] * 1000, peak / 1024, outcome)
"""
HEAD = b"diff --git a/f b/f\n--- a/f\n+++ b/f\n"
OVERSIZED = {  # A start, and a piece that is repeated up to a size in MB.
    "bytes": (HEAD + b"@@ -0,0 +1,3000000 @@\n", b"+" + b"x" * 99 + b"\n", 300),
    "one line": (HEAD + b"@@ -0,0 +1 @@\n+", b"x", 190),
    "lines": (HEAD + b"@@ -0,0 +1,99000000 @@\n", b"+\n", 190),
    "hunks": (HEAD, b"@@ -1 +1 @@\n-\n+\n", 19),
    "files": (b"", HEAD + b"@@ -1 +1 @@\n-\n+\n", 30),
    "prose": (b"", b"Not a diff. " * 9 + b"\n", 190),
    "false starts": (b"", b"--- \n", 19),
    "utf-16": ("\U0001f600".encode("utf-16"), "\u4e00\n".encode("utf-16-le"), 190),
    "colour": (b"\x1b[1m" + HEAD, b"\x1b[m\n", 190),
}


def report(name, folder, spec, runs=3):
    command = [sys.executable, "-c", LOAD, str(folder), spec]
    rows = [subprocess.check_output(command, text=True).strip().split(" ", 3) for _ in range(runs)]
    first, last, peak = (min(float(row[column]) for row in rows) for column in range(3))
    print(f"{name:<26}{first:>9.0f}{last:>9.0f}{peak:>9.0f}  {rows[0][3]}", flush=True)


def main(sizes):
    print(f"{'':<26}{'first ms':>9}{'all ms':>9}{'peak MB':>9}")
    with tempfile.TemporaryDirectory() as scratch:
        for lines in sizes:
            folder = Path(scratch, str(lines))
            make(lines, folder)
            report(f"{lines:,} lines, git", folder / "repo", "")
            report(f"{lines:,} lines, patch", folder, "change.patch")
        print("Target: ten times the lines cost at most ten times the time, and 1,000,000 stay under 250 MB.")
        for name, (start, piece, size) in OVERSIZED.items():
            Path(scratch, "big.patch").write_bytes(start + piece * (size * MB // len(piece)))
            report(f"too much: {name}", scratch, "big.patch", runs=1)
        print("Target: each is refused quickly, within the cap.")


if __name__ == "__main__":
    main(map(int, sys.argv[1:] or (200, 10_000, 100_000, 1_000_000)))
