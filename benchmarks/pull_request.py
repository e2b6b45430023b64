"""Requests and time to open a large pull request, against the double with a delay on each request."""

import os
import tempfile
import time

from reviewdesk.config import Config
from reviewdesk.forge.loading import load_pull
from reviewdesk.forge.registry import open_forge
from reviewdesk.store.cache import Cache
from tests.doubles.github import TOKEN, GitHubDouble
from tests.doubles.github_fixtures import ref_of
from tests.terminal import Terminal
from tests.world import TEAM

DELAY = 0.1


class Distant(GitHubDouble):
    def respond(self, request):
        self.pause(DELAY)
        return super().respond(request)


def changes(files, lines):
    return {f"src/m{n}.py": "".join(f"x{i} = {n}\n" for i in range(lines)) for n in range(files)}


def measure(files, lines):
    with Distant() as hub, tempfile.TemporaryDirectory() as home:
        os.environ |= {"GITHUB_API_URL": hub.url, "GH_TOKEN": TOKEN}
        pull = hub.add(changes(files, lines))
        start = time.perf_counter()
        ref = ref_of(pull)
        loading = load_pull(open_forge(Config(home, ""), ref), Cache(home), ref, TEAM)
        first = next(loading)
        early, shown = len(hub.requests), time.perf_counter() - start
        *_, last = loading
        assert (len(last.diff.files), last.problems, last.pull.gaps) == (files, (), ())
        print(
            f"{files:,} files, {files * lines:,} lines: {len(first.diff.files)} files after {early} requests "
            f"(target: at most 6) and {shown:.2f} s; all after {len(hub.requests)} requests "
            f"and {time.perf_counter() - start:.2f} s"
        )


def on_the_desk(files, lines, late):
    """As an observer counts who notices the first screen some time after it was drawn."""
    with GitHubDouble() as hub, tempfile.TemporaryDirectory() as home:
        hub.add(changes(files, lines))
        env = {"GITHUB_API_URL": hub.url, "GH_TOKEN": TOKEN, "REVIEWDESK_HOME": home}
        with Terminal(["acme/shop#1"], cwd=home, env=env) as terminal:
            terminal.wait("x0 = 0")
            drawn = len(hub.requests)
            time.sleep(late)
            print(
                f"desk, {files:,} files, {files * lines:,} lines: {drawn} requests at the first screen "
                f"(target: at most 6), {len(hub.requests)} after {late} s more"
            )


if __name__ == "__main__":
    print(f"Each request takes {DELAY} s.")
    for size in ((3, 10), (300, 10), (300, 65), (300, 100), (3000, 100)):
        measure(*size)
    for lines in (10, 65):
        on_the_desk(300, lines, late=0.3)
