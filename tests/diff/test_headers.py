"""A patch's entries that have no hunks."""

import subprocess

import pytest

from reviewdesk.diff.reader import parse
from reviewdesk.diff.skips import skip_reason
from reviewdesk.diff.target import Policy

HUNK = "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-1\n+2\n"
ABSENT = "not in the patch"


def listed(patch):
    return [(file.path, file.status, skip_reason(file, Policy())) for file in parse(patch).files]


def test_all_that_diff_says_of_two_folders(repo):
    for name in (
        "old/a gone",
        "old/edited",
        "new/sub/added: one",
        "old/sub/same",
        "new/sub/same",
        "old/kind",
    ):
        repo.write(name, "1\n")
    for name, content in {
        "new/edited": "2\n",
        "old/x and y": "\0",
        "new/x and y": "\0\0",
        "new/kind/a": "",
    }.items():
        repo.write(name, content)
    made = subprocess.run(["diff", "-ru", "old", "new"], cwd=repo.path, capture_output=True).stdout
    assert listed(made) == [
        ("a gone", "deleted", ABSENT),
        ("edited", "modified", None),
        ("kind", "modified", ABSENT),
        ("sub/added: one", "added", ABSENT),
        ("x and y", "modified", "binary"),
    ]


@pytest.mark.parametrize(
    ("notice", "entry"),
    [
        ("Submodule lib 1111111..2222222:\n  > Bump\n", ("lib", "modified", "submodule")),
        ("Submodule lib 0000000...2222222 (new submodule)\n", ("lib", "added", "submodule")),
        (
            "Submodule lib contains modified content\nSubmodule lib 1111111..2222222 (rewind):\n",
            ("lib", "modified", "submodule"),
        ),
        ("Files a/big and b/big differ\n", ("big", "modified", ABSENT)),
        ("Binary files /dev/null and b/i.png differ\n", ("i.png", "added", "binary")),
        ("Binary files a/i.png and\xa0b/i.png differ \n", ("i.png", "modified", "binary")),
        ("Binary file i.png has changed\n", ("i.png", "modified", "binary")),
        (
            "Index: i.png\n=====\nCannot display: file marked as a binary type.\n",
            ("i.png", "modified", "binary"),
        ),
        ("* Unmerged path both.py\n", ("both.py", "modified", "unmerged")),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_notice_is_listed_wherever_it_stands(notice, entry, end):
    for patch in (notice, notice + HUNK, HUNK + notice):
        assert [each for each in listed(patch.replace("\n", end).encode()) if each[0] != "a.txt"] == [entry]


def test_sentences_above_a_patch_are_no_entries():
    mail = (
        f"Subject: Fix\n\nOnly in production: it crashed.\nSubmodule handling is next.\nFiles differ\n{HUNK}"
    )
    assert listed(mail.encode()) == [("a.txt", "modified", None)]
