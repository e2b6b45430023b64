"""What Hindsight costs a review, a key press and a sync.

python -m benchmarks.memory_speed [--url REAL_SERVER]
"""

import argparse
import asyncio
import os
import resource
import statistics
import tempfile
import time
import uuid
from pathlib import Path

from tests.doubles.groq import OpenAIDouble
from tests.doubles.hindsight import HindsightDouble
from tests.doubles.server import HANG
from tests.laptops import Laptop
from tests.terminal import Terminal
from tests.world import Cli, Repo


def timed(command, *words):
    """Seconds on the clock, and of the command's own CPU time."""
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    command(*words)
    wall, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def hanging():
    server = HindsightDouble()
    server.faults = dict.fromkeys(("list", "recall", "create", "retain"), HANG)
    return server


def review_delay(folder, repo):
    """With a model, so that notes are recalled, and with a decision waiting to go out."""

    def best(name, url, model):
        homes = [folder / f"{name}-{attempt}" for attempt in range(3)]
        for home in homes:
            Laptop(home, None).reject("Add a docstring")
        commands = (
            Cli(repo.path, REVIEWDESK_HOME=str(home), HINDSIGHT_API_URL=url, **model.env) for home in homes
        )
        return min(timed(command, "review")[0] for command in commands)

    with HindsightDouble() as dead:
        pass
    with OpenAIDouble() as model, HindsightDouble() as sound, hanging() as hung:
        alone = best("none", "", model)
        for name, server in {"sound": sound, "dead": dead, "hanging": hung}.items():
            print(
                f"a {name} server adds {best(name, server.url, model) - alone:.2f} s to a review (at most 2)"
            )


def key_delay(folder, repo):
    """Decisions from the moment that the desk opens, which is while Hindsight's client loads."""
    findings = ({"path": "cart.py", "line": n + 1, "message": f"Word{n} is off."} for n in range(60))
    words = ["--no-analyzers", "--findings", repo.findings(*findings)]
    with hanging() as hung:
        for name, url in {"no": "", "a hanging": hung.url}.items():
            env = {"REVIEWDESK_HOME": str(folder / f"keys-{bool(url)}"), "HINDSIGHT_API_URL": url}
            with Terminal(words, repo.path, env=env) as terminal:
                terminal.wait("60 open")
                terminal.send("n")
                delays = []
                for done in range(1, 51):
                    time.sleep(0.03)
                    began = time.perf_counter()
                    terminal.send("a")
                    terminal.wait(f" {done} accepted")
                    delays.append(1000 * (time.perf_counter() - began))
            usual, worst = statistics.median(delays), max(delays)
            print(f"a decision with {name} server: median {usual:.0f} ms, worst {worst:.0f} ms")


def syncing(folder, repo, url, count):
    team = f"benchmark-{uuid.uuid4().hex[:8]}"
    ann = Laptop(folder / f"ann-{count}", url, team)
    ann.reject_many(count)
    here, there = (
        Cli(repo.path, REVIEWDESK_HOME=str(home), HINDSIGHT_API_URL=url, REVIEWDESK_TEAM=team)
        for home in (ann.home, folder / f"bob-{count}")
    )
    target = " (at most 3)" if count == 1000 else ""
    for name, command in {"sending": here, "receiving": there}.items():
        wall, own = timed(command, "sync")
        print(f"first sync, {name} {count:,} decisions: {own:.2f} s of our own{target}, {wall:.1f} s in all")
    ann.reject("One more")
    print(f"sync of one more after {count:,}: {timed(here, 'sync')[1]:.2f} s of our own")

    async def tidy():
        await ann.memory.bank_sync.bank.delete()
        await ann.memory.aclose()

    asyncio.run(tidy())


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--url", help="sync with this real server rather than with the double")
    url = parser.parse_args().url
    for name in [name for name in os.environ if name.startswith(("REVIEWDESK_", "GROQ_", "HINDSIGHT_"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as place, HindsightDouble() as double:
        folder = Path(place)
        repo = Repo(folder / "shop")
        repo.commit()
        repo.write("cart.py", "".join(f"value_{n} = {n}\n" for n in range(200)))
        review_delay(folder, repo)
        key_delay(folder, repo)
        syncing(folder, repo, url or double.url, 1000)
        syncing(folder, repo, double.url, 10_000)


if __name__ == "__main__":
    main()
