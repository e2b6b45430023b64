"""What the analyzers and masking cost: on small, large and huge changes, and on text made to slow them down.

python -m benchmarks.analyzer_speed
"""

import asyncio
import mmap
import subprocess
import sys
import time
from types import SimpleNamespace

from reviewdesk.background import interleave
from reviewdesk.diff.reader import parse
from reviewdesk.diff.target import Target
from reviewdesk.secrets import mask
from reviewdesk.sources.registry import ANALYZERS

PYTHON = """\
def total_{n}(orders, token):
    # Sum what was paid, by the key of each order.
    paid = sorted((order for order in orders if order.paid), key=lambda order: order.day)
    return sum(order.amount * {n} for order in paid), token

"""
JAVASCRIPT = """\
export function total{n}(orders, pattern) {{
  const paid = orders.filter((order) => pattern.exec(order.note));
  return paid.reduce((sum, order) => sum + order.amount * {n}, 0);
}}

"""
CHANGES = {
    "200 lines": (2, 100, "about 40 ms"),
    "10,000 lines": (50, 200, "1,000 ms"),
    "1,000,000 lines": (2000, 500, "none"),
}
HOSTILE = (
    *(
        "password",
        "password=",
        "password: 'a",
        "key=\\'",
        "token ",
        "key \t",
        "pass: a b ",
        "key>",
        "key\n  ",
    ),
    *(
        "sk-",
        "eyJa-",
        "eyJaaaaaaaaaa.",
        "://a:",
        "://a:b@",
        "curl ",
        "mysql ",
        "Bearer ",
        ":a@tcp(",
        "authorization: ",
    ),
    *("BEGIN PRIVATE KEY-", "PRIVATE KEY\n 1 +", "Ab1+" * 16 + "\n", "1 ", "\\", "'", " "),
)


def patch(files, lines):
    parts = []
    for number in range(files):
        ending, template = ("js", JAVASCRIPT) if number % 2 else ("py", PYTHON)
        body = "".join(f"+{line}\n" for n in range(lines // 5) for line in template.format(n=n).splitlines())
        parts.append(f"--- /dev/null\n+++ b/part_{number}.{ending}\n@@ -0,0 +1,{lines} @@\n{body}".encode())
    return b"".join(parts)


def resident_megabytes():
    with open("/proc/self/statm") as status:
        return int(status.read().split()[1]) * mmap.PAGESIZE / 2**20


async def analyse(target):
    """Seconds, events, memory grown, and how late a 1 ms timer was: the wait that a key press would see."""
    waits, sizes = [], [resident_megabytes()]

    async def tick():
        while True:
            asleep = time.perf_counter()
            await asyncio.sleep(0.001)
            waits.append(time.perf_counter() - asleep - 0.001)
            if len(waits) % 20 == 1:
                sizes.append(resident_megabytes())

    ticking, start = asyncio.create_task(tick()), time.perf_counter()
    streams = (source.review(SimpleNamespace(target=target)) for source in ANALYZERS)
    events = [event async for event in interleave(streams)]
    ticking.cancel()
    return time.perf_counter() - start, len(events), max(sizes) - sizes[0], sorted(waits)


def one_change(name):
    files, lines, goal = CHANGES[name]
    target = Target(name, "team", "review", parse(patch(files, lines)))
    seconds, events, grown, waits = asyncio.run(analyse(target))
    usual, worst = waits[len(waits) * 99 // 100] * 1000, waits[-1] * 1000
    print(
        f"{name}: {seconds * 1000:,.0f} ms with imports (target: {goal}); {events} events; "
        f"memory +{grown:.0f} MB; the loop waited {usual:.1f} ms at p99, {worst:.1f} ms at most"
    )


def masking_seconds(text):
    start = time.process_time()
    mask(text)
    return time.process_time() - start


def main():
    for name in CHANGES:  # Each in a process of its own, which has imported and compiled nothing yet.
        subprocess.run([sys.executable, "-m", __spec__.name, name], check=True)
    ordinary = patch(50, 200).decode()
    print(f"masking 10,000 ordinary lines: {min(masking_seconds(ordinary) for _ in range(3)) * 1000:.0f} ms")
    costs = {
        piece: [
            masking_seconds("PRIVATE KEY\nkey" + piece * (size // len(piece))) for size in (30_000, 300_000)
        ]
        for piece in HOSTILE
    }
    slowest = max(costs, key=lambda piece: costs[piece][1])
    print(f"masking 300 kB of hostile text: at worst {costs[slowest][1] * 1000:.0f} ms, on {slowest!r}")
    growth = max(large / max(small, 0.002) for small, large in costs.values())
    print(f"ten times the hostile text: at worst {growth:.1f} times the time (target: about 10)")


if __name__ == "__main__":
    one_change(sys.argv[1]) if sys.argv[1:] else main()
