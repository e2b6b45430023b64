"""Input that must not pass for a clean or a complete one, and touched files that are no change."""

import hashlib

import pytest

from reviewdesk.diff.reader import parse
from reviewdesk.errors import BadInput
from reviewdesk.sources.registry import findings_source
from tests.git.test_filters import encrypting
from tests.git.test_targets import load, paths, skips

AZURE = "##vso[task.logissue type=error;sourcepath=a.py;linenumber=2;code=F821;]Undefined name\n"


@pytest.mark.parametrize("text", [AZURE, "a.py:1: unused\n" + AZURE, "##teamcity[inspection line='2']\n"])
def test_findings_for_a_ci_server_are_not_taken_for_comments(tmp_path, text):
    (tmp_path / "found").write_text(text)
    with pytest.raises(BadInput, match="ask its tool for SARIF"):
        findings_source([str(tmp_path / "found")])


@pytest.mark.parametrize("name", ["sarif.json", "scan-SARIF.txt", "scan.sarif.1"])
@pytest.mark.parametrize("text", ["", "\n> shop@1.0.0 lint\n> eslint -f sarif\n\n"])
def test_a_sarif_file_without_a_report_is_an_error(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    (tmp_path / "latest").symlink_to(name)
    for path in (name, "latest"):
        with pytest.raises(BadInput, match="is empty"):
            findings_source([str(tmp_path / path)])


@pytest.mark.parametrize(
    "change",
    [
        b"diff -r a/x b/x\n1c1\n< 1\n---\n> 2\n",
        b"*** a/x\n--- b/x\n***************\n*** 1 ****\n! 1\n--- 1 ----\n! 2\n",
    ],
)
def test_a_notice_does_not_let_another_diff_format_through(change):
    with pytest.raises(BadInput, match="no unified diff"):
        parse(change + b"Only in b: new.py\n")


def test_a_touched_lfs_file_does_not_displace_the_branch(repo):
    content = b"weights\n"
    pointer = (
        f"version https://git-lfs.github.com/spec/v1\noid sha256:{hashlib.sha256(content).hexdigest()}\n"
    )
    repo.commit(files={".gitattributes": "*.dat filter=lfs -text\n", "a.dat": pointer + "size 8\n"})
    repo.git("switch", "-qc", "work")
    repo.commit(files={"app.py": "x = 1\n"})
    repo.git("config", "filter.lfs.clean", "git-lfs clean -- %f")
    repo.write("a.dat", content)
    assert paths(load(repo.path)) == ["app.py"]
    repo.write("a.dat", b"changed\n")
    assert paths(load(repo.path)) == ["a.dat"]


def test_a_relative_patch_keeps_encrypted_files_back(repo, tmp_path):
    encrypting(repo)
    patch = tmp_path / "relative.patch"
    patch.write_text(
        "".join(f"--- a/{it}\n+++ b/{it}\n@@ -1 +1 @@\n-1\n+2\n" for it in ("pay.csv", "app.py"))
    )
    assert skips(load(repo.path / "private", str(patch))) == {"pay.csv": "encrypted", "app.py": None}
