"""Did a change make opening, keys or commands slower? Linux only.

python -m benchmarks.compare_builds OLD/bin/reviewdesk NEW/bin/reviewdesk [--runs 15] [--instructions]

Each figure is the best of interleaved runs, in milliseconds on the clock and of CPU time. On a busy machine,
trust the CPU time, or add --instructions to count those of the commands with valgrind.
lazygit's first content is measured too, if it is on the PATH.
"""

import argparse
import contextlib
import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.desk_speed import LAZYGIT, MARKER
from benchmarks.make_repo import make
from benchmarks.ptybench import Session
from reviewdesk.diff.reader import parse

COMMENTS = 500


def cpu_ms(pid):
    """Of the living threads of a process. Its children, such as git, are not counted."""
    total = 0
    for thread in Path(f"/proc/{pid}/task").glob("*/schedstat"):
        with contextlib.suppress(OSError):
            total += int(thread.read_text().split()[0])
    return total / 1e6


@contextlib.contextmanager
def fresh_home():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["REVIEWDESK_HOME"] = home
        yield


def first_content(command):
    with fresh_home(), contextlib.closing(Session(command, 160, 50)) as run:
        while not any(MARKER.encode() in data for _, data in run.chunks):
            assert not run.ended and run.now() < 60, run.chunks
            run.read(0.001, limit=0.001)
        return run.chunks[-1][0] * 1000, cpu_ms(run.child.pid)


def write_findings(repo):
    files = parse(repo.with_name("change.patch").read_bytes()).files
    added = [(file.path, it.new) for file in files for it in file.lines() if it.sign == "+" and it.text]
    findings = repo.with_name("findings.jsonl")
    with findings.open("w") as file:
        for number, (path, line) in enumerate(added[:: len(added) // COMMENTS][:COMMENTS]):
            finding = {"path": path, "line": line, "category": "bug", "message": f"Fault {number}."}
            print(json.dumps(finding), file=file)
    return findings


def wait_for(run, text):
    while text not in run.screen.display[0]:
        assert not run.ended and run.now() < 120, run.screen.display
        run.read(0.5, limit=2)
        run.replay([], {})


def presses(run, keys):
    """The median of each clock."""
    laps = []
    for key in keys:
        before = cpu_ms(run.child.pid)
        wall = run.press(key, 1, 0.1)["median_ms"]
        laps.append((wall, cpu_ms(run.child.pid) - before))
    return tuple(map(statistics.median, zip(*laps, strict=True)))


def keys(build, findings):
    command = [build, "--no-analyzers", "--findings", str(findings)]
    with fresh_home(), contextlib.closing(Session(command, 160, 50)) as run:
        wait_for(run, f"{COMMENTS} open")
        run.read(1, limit=5)
        yield "a cursor move", presses(run, [b"j"] * 15)
        run.press(b"n", 1, 0.2)
        yield f"a decision among {COMMENTS} comments", presses(run, [b"a", b"r"] * 8)
        wait_for(run, "8 accepted  8 rejected")


def timed(command):
    """CPU time includes the command's children."""
    before, start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    wall, after = time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    return wall * 1000, (after - before) * 1000


def counted(command):
    """Millions of instructions, without the command's children."""
    with tempfile.TemporaryDirectory() as folder:
        valgrind = ["valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={folder}/%p"]
        env = os.environ | {"PYTHONHASHSEED": "0"}
        done = subprocess.run([*valgrind, *command], env=env, check=True, capture_output=True, text=True)
    return (int(re.findall(r"I\s+refs:\s+([\d,]+)", done.stderr)[-1].replace(",", "")) / 1e6,)


def commands(build, measure):
    findings = Path("../findings.jsonl")
    findings.write_text(json.dumps({"path": "aaa_first.py", "line": 1, "message": "Name it."}))
    with fresh_home():
        yield "--help", measure([build, "--help"])
        yield "review of 200 lines, first", measure([build, "review", "--json"])
        yield "review of 200 lines, again", measure([build, "review", "--json"])
        review = [build, "review", "--json", "--no-analyzers", "--findings", findings]
        (comment,) = json.loads(subprocess.check_output(review))["comments"]
        yield "decide", measure([build, "decide", comment["id"], "accept"])


def compare(builds, runs, measure):
    """Print a row for each name that `measure` yields, with a column for each build."""
    laps = defaultdict(lambda: defaultdict(list))
    for _ in range(runs):
        for build in builds:
            for name, figures in measure(build):
                laps[name][build].append(figures)
    for name, columns in laps.items():
        cells = (" / ".join(f"{min(it):.1f}" for it in zip(*each, strict=True)) for each in columns.values())
        print(f"{name:<34}", *(f"{cell:>16}" for cell in cells), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="+", type=os.path.abspath)
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--instructions", action="store_true")
    args = parser.parse_args()
    for name in [name for name in os.environ if name.startswith(("GROQ_", "HINDSIGHT_", "REVIEWDESK_"))]:
        del os.environ[name]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["COLORTERM"] = "truecolor"
    with tempfile.TemporaryDirectory() as scratch:
        repos = {lines: make(lines, Path(scratch, str(lines))) for lines in (200, 10_000, 100_000)}
        programs = {build: [build] for build in args.builds}
        if shutil.which("lazygit"):
            Path(scratch, "lazygit.yml").write_text(LAZYGIT)
            programs["lazygit"] = ["lazygit", "-ucf", f"{scratch}/lazygit.yml"]
        print("Clock / CPU, ms, of:", *programs)

        def opening(program):
            for lines in (200, 100_000):
                with contextlib.chdir(repos[lines]):
                    yield f"first content, {lines:,} lines", first_content(programs[program])

        compare(programs, args.runs, opening)
        with contextlib.chdir(repos[10_000]):
            findings = write_findings(repos[10_000])
            compare(args.builds, max(1, args.runs // 5), lambda build: keys(build, findings))
        with contextlib.chdir(repos[200]):
            compare(args.builds, args.runs, lambda build: commands(build, timed))
            if args.instructions:
                print("Millions of instructions:")
                compare(args.builds, 1, lambda build: commands(build, counted))


if __name__ == "__main__":
    main()
