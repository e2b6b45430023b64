"""A pull request's repository: from the user's clone, or fetched from a loopback git server."""

import os
import random
import subprocess
from pathlib import Path

import pytest

from reviewdesk import config
from reviewdesk.app import App, AppOptions
from reviewdesk.diff.repo import Query
from reviewdesk.errors import Unavailable
from reviewdesk.forge import clones
from reviewdesk.git.process import Git
from tests.doubles.github import TOKEN
from tests.doubles.groq import GroqDouble
from tests.doubles.server import Double, Response
from tests.world import Repo

pytest_plugins = ["tests.doubles.github_fixtures"]

BEFORE, AFTER = "def pay(card):\n    pass\n", "def pay(card, sum):\n    pass\n"


def git_reply(request, root):
    given = {
        "GIT_PROJECT_ROOT": str(root),
        "GIT_HTTP_EXPORT_ALL": "1",
        "REQUEST_METHOD": request.method,
        "PATH_INFO": request.path.removeprefix("/shop.git"),
        "QUERY_STRING": "&".join(map("=".join, request.query.items())),
        "CONTENT_TYPE": request.headers.get("content-type", ""),
        "HTTP_CONTENT_ENCODING": request.headers.get("content-encoding", ""),
        "GIT_PROTOCOL": request.headers.get("git-protocol", ""),
    }
    done = subprocess.run(
        ["git", "http-backend"], env=os.environ | given, input=request.body, capture_output=True
    )
    head, _, body = done.stdout.partition(b"\r\n\r\n")
    return Response(200, body, dict(line.split(": ", 1) for line in head.decode().split("\r\n")))


@pytest.fixture
def origin(tmp_path, hub, monkeypatch):
    """The forge's repository, with pull request 1 in it."""
    origin = Repo(tmp_path / "origin")
    origin.commit("Start", {"pay.py": BEFORE, "cart.py": "pay(card)\n"})
    origin.base = origin.git("rev-parse", "HEAD").strip()
    origin.git("switch", "-c", "topic")
    origin.commit("Take a sum", {"pay.py": AFTER})
    origin.pull = hub.add({"pay.py": (BEFORE, AFTER)})
    point_at_head(origin)
    hub.clone_url, api = f"{hub.url}/shop.git", hub.respond
    monkeypatch.setattr(
        hub, "respond", lambda it: git_reply(it, origin.path) if it.path.startswith("/shop.git") else api(it)
    )
    return origin


def point_at_head(origin):
    pull = origin.pull
    pull.base, pull.head = origin.base, origin.git("rev-parse", "HEAD").strip()
    pull.commits = {pull.head: pull.files}


def opened(folder):
    return App(config.load(), AppOptions(cwd=str(folder))).load_whole("acme/shop#1").repo


def callers(files):
    return [match.path for match in files.search(Query(["pay"]))]


def fetches(hub):
    return [request for request in hub.requests if request.path.startswith("/shop.git")]


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_clone_that_has_the_head_is_read_and_not_written_to(origin, hub, home):
    before = snapshot(origin.path)
    files = opened(origin.path)
    assert callers(files) == ["cart.py", "pay.py"]
    assert files.git_range() == (str(origin.path), origin.base, origin.pull.head)
    assert (fetches(hub), snapshot(origin.path)) == ([], before)
    assert not (home / "cache" / "clones").exists()


def test_otherwise_the_first_search_fetches_once_into_a_private_shallow_clone(origin, repo, hub, home):
    before = snapshot(repo.path)
    files = opened(repo.path)
    assert (files.read("pay.py", "new"), files.needs_fetch(), fetches(hub)) == (AFTER, True, [])
    assert callers(files) == ["cart.py", "pay.py"]
    count = len(fetches(hub))
    assert all(request.headers["authorization"].startswith("Basic ") for request in fetches(hub))
    assert opened(repo.path).paths() == ["cart.py", "pay.py"]
    assert (len(fetches(hub)), snapshot(repo.path)) == (count, before)
    [clone] = (path for path in (home / "cache" / "clones").iterdir() if path.is_dir())
    assert (clone / "shallow").read_text().split() == [origin.pull.head]
    assert not [path for path in (clone, *clone.rglob("*")) if path.stat().st_mode & 0o077]
    assert not [path for path, data in snapshot(clone).items() if TOKEN.encode() in data]


def test_history_is_deepened_until_the_bases_commits_do_not_look_like_the_branchs(origin, repo, monkeypatch):
    monkeypatch.setattr("reviewdesk.forge.pull_objects._EXTRA_DEPTHS", (2, 50))
    origin.git("switch", "main")
    for number in range(5):
        origin.git("commit", "--allow-empty", "-m", f"Other work {number}")
    origin.base = origin.git("rev-parse", "HEAD").strip()
    origin.git("switch", "topic")
    origin.git("merge", "main", "-m", "Merge main")
    point_at_head(origin)
    folder, old, new = opened(repo.path).git_range()
    assert Git(folder).start("log", "--format=%s", f"{old}..{new}").text() == "Merge main\nTake a sum"


def test_nothing_is_fetched_from_another_host_or_through_a_redirect(origin, repo, hub, monkeypatch):
    with Double() as other:
        for address in (f"{other.url}/shop.git", f"{hub.url}@{other.url[7:]}/x", f"file://{origin.path}"):
            hub.clone_url = address
            files = opened(repo.path)
            assert callers(files) == ["pay.py"]
            assert "not on the forge's own host" in files.notice()
        hub.clone_url, api = f"{hub.url}/moved.git", hub.respond
        moved = Response(302, b"", {"location": f"{other.url}/shop.git/info/refs?service=git-upload-pack"})
        monkeypatch.setattr(hub, "respond", lambda it: moved if "moved" in it.path else api(it))
        with pytest.raises(Unavailable, match="could not be fetched"):
            opened(repo.path).git_range()
        assert other.requests == []


def test_a_repository_past_the_limit_is_refused_and_leaves_nothing(origin, repo, home, monkeypatch):
    monkeypatch.setattr(clones, "CLONE_BYTES", clones.MB)
    origin.commit("Add data", {"data.txt": random.Random(1).randbytes(2 * clones.MB).hex()})
    point_at_head(origin)
    files = opened(repo.path)
    assert callers(files) == ["pay.py"]
    assert "over 1 MB" in files.notice()
    assert sum(map(len, snapshot(home / "cache" / "clones").values())) < 10_000


@pytest.mark.parametrize("can_fetch", [True, False])
def test_the_model_gets_an_outside_caller_or_the_review_goes_on_with_a_notice(
    can_fetch, origin, hub, command, monkeypatch
):
    hub.clone_url = hub.clone_url if can_fetch else f"{hub.url}/missing.git"
    with GroqDouble() as groq:
        for name, value in groq.env.items():
            monkeypatch.setenv(name, value)
        printed = command("review", "#1", "--no-analyzers")
    assert ("cart.py" in groq.prompts[0], "could not be fetched" in printed) == (can_fetch, not can_fetch)


def test_with_related_code_off_nothing_is_fetched(origin, hub, home, command, monkeypatch):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text("[model]\nrelated_code = false\n")
    with GroqDouble() as groq:
        groq.comments = [{"path": "cart.py", "line": 1, "message": "No sum.", "evidence": ["cart.py:1"]}]
        for name, value in groq.env.items():
            monkeypatch.setenv(name, value)
        command("review", "#1", "--no-analyzers")
    assert (len(groq.prompts), fetches(hub)) == (1, [])


def test_unused_clones_and_the_oldest_past_the_limit_are_pruned(home, monkeypatch):
    monkeypatch.setattr(clones, "ALL_CLONES_BYTES", 150)
    for name, days, size in (("fresh", 0, 100), ("crowded-out", 1, 100), ("unused", 15, 0)):
        folder = home / "cache" / "clones" / name
        (folder / "objects" / "pack").mkdir(parents=True)
        (folder / "objects" / "pack" / "one.pack").write_bytes(bytes(size))
        then = folder.stat().st_mtime - days * 86_400
        os.utime(folder, (then, then))
    clones.prune_clones(str(home))
    assert [path.name for path in folder.parent.iterdir() if path.is_dir()] == ["fresh"]
