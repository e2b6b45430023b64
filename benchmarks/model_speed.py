"""How long a review with a model takes, through the real command, against a double of Groq.

python -m benchmarks.model_speed [--delay 1.0] [--runs 3] [--minute 3]

`--minute 60` lets the free tier run at its real pace.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.make_repo import make
from reviewdesk.diff.reader import parse
from reviewdesk.secrets import mask
from tests.doubles.groq import FREE_TIER, GroqDouble
from tests.terminal import Terminal
from tests.world import COMMAND, Repo

SAYING = "The double objects."


def one_comment(prompt):
    path, line, quote = re.search(r"(?ms)^File: (\S+).*?^(\d+) [-+]([^\n]*)", prompt).groups()
    return [{"path": path, "line": int(line), "quote": quote, "message": SAYING, "category": "bug"}]


def double(**options):
    groq = GroqDouble(**options)
    groq.answer = one_comment
    return groq


def review(repo, groq):
    """The seconds that a first review takes, from launch to exit, and its JSON."""
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | groq.env | {"REVIEWDESK_HOME": home}
        started = time.monotonic()
        done = subprocess.run(
            [COMMAND, "review", "--json"], cwd=repo, env=env, check=True, capture_output=True
        )
        return time.monotonic() - started, json.loads(done.stdout)


def first_comment(folder, delay):
    """Seconds beyond the delay: from launch, from the desk's first screen, and from the request."""
    with double(delay=delay) as groq, tempfile.TemporaryDirectory() as home:
        started = time.monotonic()
        with Terminal([], cwd=folder, env=groq.env | {"REVIEWDESK_HOME": home}) as terminal:
            terminal.wait("fetch(url)")
            drawn = time.monotonic()
            terminal.wait(SAYING)
            shown = time.monotonic() - delay
    return shown - started, shown - drawn, shown - groq.requests[0].at


def eight_parts(folder, delay):
    with double(delay=delay) as groq:
        seconds, result = review(folder, groq)
    assert result["usage"]["requests"] == 8, result["usage"]
    return seconds / delay


def own_time(repo):
    with double() as groq:
        return review(repo, groq)[0], len(groq.requests)


def free_tier(repo, minute):
    with double(**FREE_TIER, minute=minute) as groq:
        seconds, _ = review(repo, groq)
    files = parse(repo.with_name("change.patch").read_bytes()).files
    changed = Counter(it.sign + mask(it.text) for file in files for it in file.lines() if it.sign != " ")
    sent = Counter(row for prompt in groq.answered for row in re.findall(r"(?m)^\d+ ([-+].*)$", prompt))
    print(
        f"free tier: {(changed & sent).total():,} of {changed.total():,} changed lines reviewed "
        f"(target: all), in {len(groq.answered)} requests, {seconds / minute:.1f} minutes of {minute:g} s; "
        f"refusals: {dict(Counter(groq.refused)) or 'none'}"
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--delay", type=float, default=1.0)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--minute", type=float, default=3.0)
    args = parser.parse_args()
    runs = range(args.runs)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        small, wide = Repo(folder / "small"), Repo(folder / "wide")
        small.write("app.py", "def fetch(url):\n    return get(url)\n")
        for part in range(8):
            wide.write(
                f"m{part}.py", "".join(f"m{part}_{n} = max(1000000, 2000000, {n})\n" for n in range(260))
            )

        launch, screen, request = min(first_comment(small.path, args.delay) for _ in runs)
        print(
            f"first comment: one delay plus {launch * 1000:.0f} ms from launch, {screen * 1000:.0f} ms "
            f"from the first screen, {request * 1000:.0f} ms from the request (target: 300 ms)"
        )
        delays = min(eight_parts(wide.path, args.delay) for _ in runs)
        print(f"eight parts: {delays:.2f} delays of {args.delay:g} s, from launch to exit (target: 2.5)")
        large = make(10_000, folder / "large")
        seconds, requests = min(own_time(large) for _ in runs)
        print(f"own time on 10,000 lines, with analyzers: {seconds:.2f} s, {requests} requests (target: 2 s)")
        free_tier(make(2000, folder / "medium"), args.minute)


if __name__ == "__main__":
    main()
