"""Files that git keeps encrypted are never read into a review."""

import os
import subprocess

import pytest

from tests.doubles.groq import OpenAIDouble
from tests.git.test_targets import load, paths, skips
from tests.reviewer import Reviewer

ATTRIBUTES = "private/** filter={}\n"


def encrypting(repo, name="vault", scope="--local"):
    """As git-crypt and transcrypt set it up, with base64 for the cipher. The branch changes app.py."""
    repo.git("config", scope, f"filter.{name}.clean", "base64")
    repo.git("config", scope, f"filter.{name}.smudge", "base64 -d")
    repo.commit(files={".gitattributes": ATTRIBUTES.format(name), "private/pay.csv": "clerk,91000\n"})
    repo.git("switch", "-qc", "work")
    repo.commit(files={"app.py": "x = 1\n"})


def everything_in(target):
    names = ("private/pay.csv", "private/new.csv")
    trees = (target.repo, target.checkout)
    texts = [tree.read(name, side) or "" for tree in trees for name in names for side in ("old", "new")]
    return "".join([*texts, *(line.text for file in target.diff.files for line in file.lines())])


@pytest.fixture
def global_config(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))


@pytest.mark.parametrize("name", ["git-crypt", "mine"])
def test_no_target_holds_the_plain_text(repo, tmp_path, name):
    encrypting(repo, name)
    repo.write("private/pay.csv", "clerk,92000\n")
    repo.write("private/new.csv", "chief,93000\n")
    repo.write("app.py", "x = 2\n")
    patch = tmp_path / "plain.patch"
    patch.write_text(
        "--- a/private/pay.csv\n+++ b/private/pay.csv\n@@ -1 +1 @@\n-clerk,91000\n+clerk,92000\n"
    )
    targets = [load(repo.path, spec) for spec in (None, str(patch), "./private/pay.csv")]
    targets.append(load(tmp_path, str(repo.path / "private/pay.csv")))
    repo.git("add", "-A")
    targets.append(load(repo.path, staged=True))
    repo.commit()
    targets.append(load(repo.path, "HEAD"))

    assert skips(targets[0]) == {
        "app.py": None,
        "private/pay.csv": "encrypted",
        "private/new.csv": "encrypted",
    }
    for target in targets:
        private = [file for file in target.diff.files if "private" in file.path]
        assert private and all(file.withheld == "encrypted" and not file.hunks for file in private)
        assert target.encrypted(private[0].path)
        assert ",9" not in everything_in(target)


def test_the_filter_never_runs(repo, tmp_path):
    encrypting(repo)
    for step in ("clean", "process"):
        repo.git("config", f"filter.vault.{step}", f"touch {tmp_path}/ran")
    repo.write("private/pay.csv", "clerk,92000\n")
    assert paths(load(repo.path, ":uncommitted")) == ["private/pay.csv"]
    assert not (tmp_path / "ran").exists()


def test_it_is_listed_only_if_it_may_have_changed_and_never_displaces_the_branch(repo):
    encrypting(repo)
    assert paths(load(repo.path, ":uncommitted")) == []
    os.utime(repo.path / "private/pay.csv", (1, 1))
    assert skips(load(repo.path, ":uncommitted")) == {"private/pay.csv": "encrypted"}
    branch = load(repo.path)
    assert (paths(branch), branch.checked_out) == (["app.py"], True)


@pytest.mark.parametrize("name", ["crypt", "mine"])
def test_a_global_filter_guards_new_files_too(repo, global_config, name):
    encrypting(repo, name, "--global")
    repo.write("private/pay.csv", "clerk,92000\n")
    repo.write("private/new.csv", "chief,93000\n")
    target = load(repo.path, ":uncommitted")
    assert skips(target)["private/new.csv"] == "encrypted"
    assert ",9" not in everything_in(target)


def test_a_locked_clone_guards_new_files(repo):
    repo.commit(files={".gitattributes": ATTRIBUTES.format("git-crypt")})
    repo.write(".gitattributes", ATTRIBUTES.format("git-crypt") + "*.py filter=git-crypt\n")
    repo.write("private/new.csv", "chief,93000\n")
    repo.write("app.py", "x = 1\n")
    assert skips(load(repo.path)) == {".gitattributes": None, "app.py": None, "private/new.csv": "encrypted"}


def test_a_change_cannot_exempt_its_code_by_naming_a_filter(repo):
    encrypting(repo)
    repo.write(".gitattributes", ATTRIBUTES.format("vault") + "*.py filter=vault\n")
    repo.write("app.py", "x = 2\n")
    for words in (["add", ".gitattributes", "app.py"], ["commit", "-qm", "Sneak"]):
        subprocess.run(["git", "-c", "filter.vault.clean=cat", *words], cwd=repo.path, check=True)
    assert skips(load(repo.path, "HEAD")) == {".gitattributes": None, "app.py": None}


@pytest.mark.parametrize(("name", "scope"), [("lfs", "--global"), ("lfs", "--local"), ("tidy", "--global")])
def test_files_under_other_filters_are_reviewed(repo, global_config, name, scope):
    repo.git("config", scope, f"filter.{name}.clean", "cat")
    repo.commit(files={".gitattributes": f"*.csv filter={name}\n", "a.csv": "1\n"})
    repo.write("a.csv", "2\n")
    target = load(repo.path)
    assert (skips(target), target.repo.read("a.csv", "new")) == ({"a.csv": None}, "2\n")


def test_a_failure_that_quotes_an_encrypted_file_is_not_explained(repo, monkeypatch):
    encrypting(repo)
    with OpenAIDouble() as model:
        for name, value in model.env.items():
            monkeypatch.setenv(name, value)
        assert len(Reviewer(repo)(check=["grep -H clerk private/pay.csv; false"])) == 1
    assert model.requests and "91000" not in str(model.requests)
