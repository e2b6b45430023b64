"""Time a terminal program from the outside, through a pty. Linux; needs pyte.

    python -m benchmarks.ptybench --marker 'def main' --key j --key ' ' -- tig show
    python -m benchmarks.ptybench --marker Files --early-key '?' --early-marker Help -- my-app

Keys take Python escapes ('\\r', '\\x1b[6~'). Prints one JSON object:

    first_content_ms  start until --marker is on the emulated screen
    interactive_ms    start until --early-marker is, with --early-key typed at
                      start (null if the program threw the type-ahead away)
    keys              per --key, over --presses: median and worst ms to the last
                      byte of the answer, median bytes, presses with no answer
    idle_bytes        bytes written during --idle seconds without input
    peak_rss_mb       largest sampled sum of VmHWM over the process tree

An answer ends after --quiet seconds of silence, so raise that for programs that
paint in slow stages. Output is only timestamped while the clock runs; pyte reads
it afterwards. Exits 1 if --marker never shows. Signals only the child's group.
"""

import argparse
import contextlib
import fcntl
import json
import os
import re
import select
import signal
import statistics
import subprocess
import termios
import time
from pathlib import Path

import pyte

REPLIES = {
    b"\x1b[c": b"\x1b[?62;22c",
    b"\x1b[0c": b"\x1b[?62;22c",
    b"\x1b[>c": b"\x1b[>1;10;0c",
    b"\x1b[5n": b"\x1b[0n",
    b"\x1b[6n": b"\x1b[1;1R",  # Fixed: the true position would need live parsing.
    b"\x1b]10;?": b"\x1b]10;rgb:ffff/ffff/ffff\x1b\\",
    b"\x1b]11;?": b"\x1b]11;rgb:0000/0000/0000\x1b\\",
}
QUERY = re.compile(b"|".join(map(re.escape, REPLIES)))
# DCS/APC strings and private CSI forms, which pyte would print or raise on.
UNSUPPORTED = re.compile(rb"\x1b[P_].*?\x1b\\|\x1b\[(?:[<=>][\d;]*[a-z]|\?[\d;]*(?:[mnu]|\$p))")


def tree_rss_kb(pid: int) -> int:
    """Sum the resident high-water marks of a process and its living descendants."""
    total = 0
    with contextlib.suppress(OSError):
        peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
        total = int(peak[1]) if peak else 0
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(tree_rss_kb(int(child)) for child in children.read_text().split())
    return total


class Session:
    """A child in a pty, and all it wrote as (seconds since start, bytes) chunks."""

    def __init__(self, command: list[str], cols: int, rows: int) -> None:
        self.fd, tty = os.openpty()
        termios.tcsetwinsize(tty, (rows, cols))
        self.screen = pyte.Screen(cols, rows)
        self.stream = pyte.ByteStream(self.screen)
        self.chunks: list[tuple[float, bytes]] = []
        self.replayed = self.rss_kb = 0
        self.tail, self.ended = b"", False
        env = {k: v for k, v in os.environ.items() if k not in ("COLUMNS", "LINES")}
        self.start = time.perf_counter()
        self.child = subprocess.Popen(
            command, stdin=tty, stdout=tty, stderr=tty, env=env | {"TERM": "xterm-256color"},
            start_new_session=True, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )  # fmt: skip
        os.close(tty)

    def now(self) -> float:
        return time.perf_counter() - self.start

    def read(self, quiet: float, limit: float) -> list[tuple[float, bytes]]:
        """Record until `quiet` seconds of silence, or `limit` in all; answer queries."""
        first, last = len(self.chunks), self.now()
        deadline = last + limit
        while not self.ended and (wait := min(last + quiet, deadline) - self.now()) > 0:
            if not select.select([self.fd], [], [], min(wait, 0.1))[0]:
                self.rss_kb = max(self.rss_kb, tree_rss_kb(self.child.pid))
                continue
            data = b""
            with contextlib.suppress(OSError):  # EIO: the child closed the terminal.
                data = os.read(self.fd, 1 << 16)
            last, self.ended = self.now(), not data
            self.chunks += [(last, data)] if data else []
            for query in QUERY.finditer(self.tail + data):
                if query.end() > len(self.tail):
                    os.write(self.fd, REPLIES[query[0]])
            self.tail = (self.tail + data)[-8:]
        return self.chunks[first:]

    def replay(self, wanted: list[str], seen: dict[str, float]) -> None:
        """Feed new chunks to pyte, noting in `seen` when each wanted text first shows."""
        for at, data in self.chunks[self.replayed :]:
            self.stream.feed(UNSUPPORTED.sub(b"", data))
            if missing := [text for text in wanted if text not in seen]:
                shown = "\n".join(self.screen.display)
                seen |= {text: round(at * 1000, 1) for text in missing if text in shown}
        self.replayed = len(self.chunks)

    def press(self, key: bytes, presses: int, quiet: float) -> dict[str, float | None]:
        times, sizes = [], []
        for _ in range(0 if self.ended else presses):
            sent = self.now()
            os.write(self.fd, key)
            if answer := self.read(quiet, limit=5) or self.read(1, limit=5):  # A late start.
                times.append((answer[-1][0] - sent) * 1000)
                sizes.append(sum(len(data) for _, data in answer))
        return {
            "median_ms": round(statistics.median(times), 1) if times else None,
            "max_ms": round(max(times), 1) if times else None,
            "median_bytes": statistics.median_low(sizes) if sizes else None,
            "unanswered": presses - len(times),
        }

    def close(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.child.pid, signal.SIGKILL)  # Unreaped, so the id is still ours.
        self.child.wait()
        os.close(self.fd)


def unescape(key: str) -> bytes:
    return key.encode().decode("unicode_escape").encode("latin-1")


def measure(run: Session, args: argparse.Namespace) -> dict[str, object]:
    wanted = [text for text in (args.marker, args.early_marker) if text]
    seen: dict[str, float] = {}
    os.write(run.fd, unescape(args.early_key))
    while args.marker not in seen and not run.ended and run.now() < args.timeout:
        # pyte runs only after a long silence (or 5 s without one), to stay out of the timings.
        run.read(args.settle, limit=min(5, args.timeout - run.now()))
        run.replay(wanted, seen)
    result: dict[str, object] = {"first_content_ms": seen.get(args.marker)}
    if args.marker in seen:
        result["idle_bytes"] = sum(len(data) for _, data in run.read(args.idle, args.idle))
        run.replay(wanted, seen)
        result["interactive_ms"] = seen.get(args.early_marker)
        result["keys"] = {k: run.press(unescape(k), args.presses, args.quiet) for k in args.key}
    result["peak_rss_mb"] = round(max(run.rss_kb, tree_rss_kb(run.child.pid)) / 1024, 1)
    result["exited"] = run.ended
    if args.screen:
        run.replay([], seen)
        result["screen"] = [line.rstrip() for line in run.screen.display]
    return result


def main() -> int:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("--marker", required=True, help="text that counts as first content")
    cli.add_argument("--early-key", default="", help="typed at start; the pty may echo it")
    cli.add_argument("--early-marker", default="", help="text that proves --early-key worked")
    cli.add_argument("--key", action="append", default=[], help="key to time; repeatable")
    cli.add_argument("--presses", type=int, default=9)
    cli.add_argument("--cols", type=int, default=160)
    cli.add_argument("--rows", type=int, default=50)
    cli.add_argument("--quiet", type=float, default=0.15, help="silence that ends an answer")
    cli.add_argument("--settle", type=float, default=0.5, help="silence that ends start-up")
    cli.add_argument("--idle", type=float, default=2.0)
    cli.add_argument("--timeout", type=float, default=60.0, help="seconds to wait for --marker")
    cli.add_argument("--screen", action="store_true", help="add the final screen to the JSON")
    cli.add_argument("command", nargs="+")
    args = cli.parse_args()
    with contextlib.closing(Session(args.command, args.cols, args.rows)) as run:
        result = measure(run, args)
    print(json.dumps(result, indent=2, ensure_ascii=False))
    return int(result["first_content_ms"] is None)


if __name__ == "__main__":
    raise SystemExit(main())
