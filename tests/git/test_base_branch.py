"""What no target means: the branch's base, and what --fail-on guards."""

import re
import subprocess

import pytest

from reviewdesk.diff.target import ALL
from reviewdesk.errors import BadInput
from tests.git.test_targets import load, paths
from tests.world import Repo

MINE = ["mine1", "mine2", "mine3"]


def add(repo, *names):
    for name in names:
        repo.commit(f"Add {name}", {name: f"{name}\n"})


@pytest.fixture
def server(repo, tmp_path):
    (tmp_path / ".gitconfig").write_text("[user]\nname = Test\nemail = me@example.invalid\n")
    add(repo, "first", "second")
    return repo


def clone(server, *options):
    server.git("clone", "-q", *options, f"file://{server.path}", "../clone")
    copy = Repo.__new__(Repo)
    copy.path = server.path.with_name("clone")
    return copy


def run(repo, commands):
    subprocess.run(commands, shell=True, cwd=repo.path, check=True, capture_output=True)


def test_fail_on_guards_the_branch_and_the_uncommitted_changes_together(repo, cli):
    add(repo, "first")
    repo.git("switch", "-qc", "work")
    repo.commit("Run it", {"a.py": "eval(input())\n"})
    assert load(repo.path, ALL).label == "main...HEAD"
    repo.write("notes.txt", "todo\n")
    review = cli.json("review", "--fail-on", "high", code=1)
    assert [file["path"] for file in review["files"]] == ["a.py", "notes.txt"]
    both = load(repo.path, ALL)
    assert (both.title, both.review, both.checked_out) == ("Run it", "branch:work", True)
    assert paths(load(repo.path)) == ["notes.txt"]


@pytest.mark.parametrize(
    ("name", "cut"),
    [
        ("develop", "git checkout -b work origin/develop"),
        ("develop", "git checkout develop && git checkout -b work"),
        ("develop", "git checkout --detach origin/develop"),
        ("release/2.1", "git checkout --detach origin/release/2.1"),
        ("payments", "git checkout -b work origin/payments"),
        ("payments", "git checkout --no-track -b work origin/payments"),
        ("payments", "git checkout payments && git checkout -b work"),
    ],
)
def test_a_branch_is_compared_with_the_one_that_it_was_cut_from(server, name, cut):
    server.git("switch", "-qc", name)
    add(server, "theirs")
    server.git("switch", "-q", "main")
    copy = clone(server)
    run(copy, cut)
    add(copy, *MINE)
    server.git("switch", "-q", name)
    add(server, "later")
    copy.git("fetch", "-q")
    if "-b" in cut:
        copy.git("push", "-qu", "origin", "work")
    target = load(copy.path)
    assert (target.label.removeprefix("origin/"), paths(target)) == (f"{name}...HEAD", MINE)


@pytest.mark.parametrize(
    "halfway",
    [
        "git push -u origin work",
        "git push -u origin work:review",
        "git push -u origin work:release/9",
        "git push -u origin work && git branch -m renamed",
        "git push origin work && git checkout -b again",
        "git branch backup",
        "git checkout -b next && git commit --allow-empty -m Stacked && git checkout work",
        "git checkout -b develop main && git merge --no-ff work && git checkout --detach work",
    ],
)
def test_a_branch_that_holds_some_of_the_work_is_no_base(server, halfway):
    copy = clone(server)
    copy.git("switch", "-qc", "work")
    add(copy, *MINE[:2])
    run(copy, halfway)
    add(copy, MINE[2])
    assert paths(load(copy.path, ALL)) == MINE


def test_ci_names_the_base(server, monkeypatch):
    server.git("switch", "-qc", "payments")
    add(server, "theirs")
    server.git("switch", "-qc", "work")
    add(server, *MINE)
    copy = clone(server)
    monkeypatch.setenv("GITHUB_BASE_REF", "payments")
    assert paths(load(copy.path, ALL)) == MINE


_LIKE_CI = "git init && git remote add origin {url} && git fetch {depth} origin refs/pull/1/head"


@pytest.mark.parametrize("checked_out", ["main", "work"])
@pytest.mark.parametrize(
    "checkout",
    [
        "git clone --depth 2 --no-single-branch -b work {url} .",
        "git clone --depth 1 -b work {url} .",
        "git clone --single-branch -b work {url} .",
        "git clone --depth 2 -b work {url} . && git checkout --detach",
        _LIKE_CI.replace("{depth}", "--depth 2") + " && git checkout FETCH_HEAD",
        _LIKE_CI.replace("{depth}", "") + " && git checkout FETCH_HEAD",
        _LIKE_CI.replace("{depth}", "--depth 2") + " && git checkout -B master FETCH_HEAD",
        "git clone --single-branch -b develop {url} .",
    ],
)
def test_a_missing_base_is_an_error_whose_command_mends_it(server, checkout, checked_out):
    server.git("switch", "-qc", "work")
    add(server, *MINE)
    server.git("update-ref", "refs/pull/1/head", "HEAD")
    server.git("branch", "develop")
    server.git("switch", "-q", checked_out)
    copy = Repo.__new__(Repo)
    copy.path = server.path.with_name("ci")
    copy.path.mkdir()
    run(copy, checkout.format(url=f"file://{server.path}"))
    for spec in (None, ":branch", ALL):
        with pytest.raises(BadInput, match="Cannot find where this branch left") as refusal:
            load(copy.path, spec)
    run(copy, re.search(r"Run '(.*?)'", str(refusal.value))[1])
    assert paths(load(copy.path, ALL)) == MINE


def test_a_main_branch_with_an_unusual_name_is_found_by_the_commands_in_the_error(server):
    server.git("branch", "-m", "mainline")
    server.git("switch", "-qc", "work")
    add(server, *MINE)
    server.git("switch", "-q", "mainline")
    copy = clone(server, "--depth=1", "--branch=work")
    with pytest.raises(BadInput) as refusal:
        load(copy.path, ALL)
    run(copy, " && ".join(re.findall(r"'(git .*?)'", str(refusal.value))))
    assert paths(load(copy.path, ALL)) == MINE


def test_a_branch_with_no_base_at_all_passes_no_gate_and_otherwise_says_so(repo):
    add(repo, "first")
    repo.git("switch", "-q", "--orphan", "pages")
    add(repo, *MINE)
    with pytest.raises(BadInput, match=r"shares no history with main.*'main\.\.HEAD'"):
        load(repo.path, ALL)
    assert "Only the last commit" in load(repo.path).policy.warnings[0]


def test_encrypted_files_never_displace_the_branch(repo):
    repo.commit(files={".gitattributes": "*.csv filter=vault\n"})
    repo.git("config", "filter.vault.clean", "base64")
    repo.git("switch", "-qc", "work")
    add(repo, "mine")
    for number in range(40):  # More than the first batch.
        repo.write(f"pay{number}.csv", "clerk,91000\n")
    assert paths(load(repo.path)) == paths(load(repo.path, ALL)) == ["mine"]
    repo.write("zebra.py", "a = 1\n")
    assert load(repo.path).label == "uncommitted changes"
