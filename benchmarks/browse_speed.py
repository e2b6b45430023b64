"""How long commits, blame and the look-ups take, from the key to the screen, in a pseudo-terminal.

python -m benchmarks.browse_speed CLONE RANGE TEXT NAME [--runs 5]
TEXT is on a changed line of the range, and NAME is the first that the desk offers on that line.
"""

import argparse
import re
import statistics
import tempfile
import time
from collections import defaultdict

from tests.terminal import Terminal


def one_run(args, times):
    def timed(what, keys, sign):
        terminal.rest(0.6)
        start = time.perf_counter()
        terminal.send(keys)
        terminal.wait(lambda: re.search(sign, terminal.text))
        times[what].append(1000 * (time.perf_counter() - start))

    def prepare(keys):
        terminal.send(keys)
        terminal.rest(0.6)

    words = [args.range, "--no-model", "--no-analyzers"]
    with (
        tempfile.TemporaryDirectory() as home,
        Terminal(words, args.clone, (80, 24), {"REVIEWDESK_HOME": home}) as terminal,
    ):
        terminal.wait("No comments")
        timed("next commit, first press", ")", "commit 1/")
        timed("next commit", ")", "commit 2/")
        timed("list of commits", "C", "oldest first")
        for keys in ("\x1b", "\x1b", f"/{args.text}\r", "\x1b"):
            prepare(keys)
        timed("blame", "B", "Blame for")
        prepare("\x1b")
        timed("uses", "*1", f"of {args.name}, in")
        prepare("\x1b")
        timed("definition", "D1", rf"of {args.name}, in|(?m:^▶ +\d)(?!.*{re.escape(args.text)}).*{args.name}")
        for keys in ("\x1b", f"S{args.name.lower()}"):
            prepare(keys)
        timed("search", "\r", "with '")
        prepare("\x1b")
        timed("list of files", "O", "All files")
        prepare("readme")
        timed("open a file", "\r", " file  ")
        timed("back", "\x0f", re.escape(args.range[:8]))
        terminal.quit()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("clone", "range", "text", "name"):
        parser.add_argument(name)
    parser.add_argument("--runs", type=int, default=5)
    args, times = parser.parse_args(), defaultdict(list)
    for _ in range(args.runs):
        one_run(args, times)
    print("| Answer | Best, ms | Median, ms |\n|---|---|---|")
    for what, each in times.items():
        print(f"| {what} | {min(each):.0f} | {statistics.median(each):.0f} |")


if __name__ == "__main__":
    main()
