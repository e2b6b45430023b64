"""Checkouts in which the last commit is clean, and an earlier one of the branch is not."""

import pytest

from tests.world import Cli, Repo

UNSAFE = 'import subprocess\n\n\ndef run(name):\n    subprocess.call("ls " + name, shell=True)\n'
GUARD = ("review", "--fail-on", "high")


@pytest.fixture
def remote(tmp_path):
    remote = Repo(tmp_path / "remote")
    remote.commit(files={"README": "shop\n"})
    remote.git("checkout", "-qb", "feature")
    remote.commit(files={"run.py": UNSAFE})
    remote.commit(files={"notes.txt": "fine\n"})
    return remote


@pytest.fixture
def clone(tmp_path, remote):
    clone = Repo(tmp_path / "clone")
    clone.git("config", "remote.origin.url", f"file://{remote.path}")
    clone.git("config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
    return clone


@pytest.mark.parametrize(
    ("steps", "code"),
    [
        ("fetch origin feature; reset --hard FETCH_HEAD", 2),
        ("pull --depth=2 origin feature; remote remove origin", 2),
        ("fetch origin; checkout -b pr-12 origin/feature", 1),
        ("fetch origin; reset --hard origin/feature; checkout -b later", 1),
        ("fetch origin; checkout feature; branch -m renamed; commit --allow-empty -m More", 1),
        ("config init.defaultBranch trunk; checkout -b trunk; fetch origin; reset --hard origin/feature", 1),
    ],
)
def test_the_last_commit_never_stands_in_for_the_branch(clone, steps, code):
    for step in steps.split("; "):
        clone.git(*step.split())
    Cli(clone.path)(*GUARD, code=code)


def test_the_first_branch_is_the_main_one_whatever_its_name(remote):
    remote.git("branch", "-m", "main", "work")
    remote.git("checkout", "-qb", "later", "work")
    remote.commit(files={"run.py": UNSAFE})
    remote.commit(files={"notes.txt": "fine\n"})
    Cli(remote.path)(*GUARD, code=1)
    remote.git("checkout", "-q", "work")
    Cli(remote.path)(*GUARD)


def test_an_unsafe_argument_that_is_added_to_an_old_call_is_found(repo, cli):
    call = "import subprocess\n\n\ndef run(line):\n    subprocess.call(\n        line,\n{}    )\n"
    repo.commit(files={"run.py": call.format("")})
    repo.write("run.py", call.format("        shell=True,\n"))
    assert [(each["line"], each["rule_code"]) for each in cli.comments()] == [(7, "S602")]
