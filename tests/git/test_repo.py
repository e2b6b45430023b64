"""A loaded diff is a snapshot: its whole files stay as it showed them."""

import time

import pytest

from tests.git.test_targets import BODY, load

EDITED = BODY.replace("line_20 = 20", "line_20 = 0")


def move_on(repo):
    """Change the disk, the index and HEAD."""
    time.sleep(0.02)  # A file's time is coarser than the clock.
    repo.commit(files=dict.fromkeys(("a.py", "new.py", "same.py", "gone.py", "from.py"), "later = 1\n"))


@pytest.mark.parametrize("kind", ["working tree", "index", "patch"])
def test_both_sides_outlast_later_changes(repo, tmp_path, kind):
    moved = BODY.replace("line", "row")
    repo.commit(files={"a.py": BODY, "same.py": "same = 1\n", "gone.py": "gone = 1\n", "from.py": moved})
    repo.write("a.py", EDITED)
    repo.write("new.py", "new = 1\r\nno_end = 2")
    repo.git("rm", "-q", "gone.py")
    repo.git("mv", "from.py", "to.py")
    repo.write("to.py", moved + "more = 1\n")
    repo.git("add", "-A")
    (patch := tmp_path / "fix.patch").write_bytes(repo.git("diff", "HEAD").encode())
    tree = load(repo.path, str(patch) if kind == "patch" else None, staged=kind == "index").repo

    move_on(repo)

    assert (tree.read("a.py", "old"), tree.read("a.py", "new")) == (BODY, EDITED)
    assert (tree.read("new.py", "old"), tree.read("new.py", "new")) == (None, "new = 1\r\nno_end = 2")
    assert (tree.read("gone.py", "old"), tree.read("gone.py", "new")) == ("gone = 1\n", None)
    assert (tree.read("from.py", "new"), tree.read("to.py", "new")) == (None, moved + "more = 1\n")
    assert tree.read("same.py", "new") == "same = 1\n"


def test_a_patch_that_fits_only_the_disk_keeps_that_version(repo, tmp_path):
    repo.commit(files={"a.py": "first = 1\n"})
    repo.write("a.py", BODY)
    repo.git("add", "a.py")
    repo.write("a.py", EDITED)
    (patch := tmp_path / "fix.patch").write_text(repo.git("diff"))
    tree = load(repo.path, str(patch)).repo
    move_on(repo)
    assert (tree.read("a.py", "old"), tree.read("a.py", "new")) == (BODY, EDITED)


def test_a_whole_file_stays_as_it_was_read_and_the_checkout_does_not(repo):
    repo.commit(files={"same.py": "same = 1\n"})
    repo.write("new.py", BODY)
    target = load(repo.path, "./new.py")
    move_on(repo)
    assert (target.repo.read("new.py", "new"), target.repo.read("same.py", "new")) == (BODY, "same = 1\n")
    assert target.checkout.read("new.py", "new") == "later = 1\n"
