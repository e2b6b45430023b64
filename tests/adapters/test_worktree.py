import pytest

from reviewdesk.adapters.worktree import WorkingTree
from reviewdesk.core.comment import Comment
from reviewdesk.core.errors import DeskError
from reviewdesk.core.patches.reader import parse
from reviewdesk.core.secrets import mask

SECRET = 'token = "ghp_' + "a1B2c3D4e5F6" * 3 + '"'


def fix(line=2, code="b", suggestion="x\ny", path="f", **fields):
    return Comment("id", "model", path, "Fix it.", line, code=code, suggestion=suggestion, **fields)


@pytest.mark.parametrize(
    ("before", "after", "comment"),
    [
        (b"a\nb\nc\n", b"a\nx\ny\nc\n", fix()),
        (b"a\r\nb\r\nc\n", b"a\r\nx\r\ny\r\nc\n", fix()),
        (b"a\r\nb", b"a\r\nx\r\ny", fix(suggestion="x\ny\n")),
        (b"\xe9\nb\n", b"\xe9\nx\ny\n", fix()),
        (b"\xef\xbb\xbfb\n", b"\xef\xbb\xbfx\ny\n", fix(1, "\ufeffb")),
        ("a\nb\n".encode("utf-16"), "a\né\n".encode("utf-16"), fix(suggestion="é")),
        (b"a\nb\nc\nd\n", b"a\nd\n", fix(code="b\nc", suggestion="", end_line=3)),
        (b"b\n", b"", fix(1, suggestion="")),
        (f"{SECRET}\n".encode(), b"token = env()\n", fix(1, mask(SECRET), "token = env()")),
    ],
)
def test_a_fix_changes_its_lines_alone_and_can_be_undone(repo, before, after, comment):
    file = repo.write("f", before)
    file.chmod(0o751)
    tree = WorkingTree(str(repo.path))
    applied = tree.apply(comment)
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (after, 0o751)
    tree.revert(applied)
    assert file.read_bytes() == before
    assert sorted(path.name for path in repo.path.iterdir()) == [".git", "f"]


@pytest.mark.parametrize(
    ("comment", "cause"),
    [
        (fix(code="other"), "has changed"),
        (fix(line=1), "has changed"),
        (fix(line=99), "has changed"),
        (fix(side="old"), "new code"),
        (fix(suggestion=None), "no fix"),
        (fix(suggestion=mask(SECRET)), "masked"),
        (fix(suggestion="é"), "encoding"),
        (fix(path="missing"), "not in the working tree"),
        *(
            (fix(path=path), "left alone")
            for path in ("../outside", "link", "up/outside", ".git/f", ".GIT/f", "/f")
        ),
    ],
)
def test_a_fix_that_is_not_safe_writes_nothing(repo, tmp_path, comment, cause):
    files = [repo.write(name, b"\xe9\nb\n") for name in ("f", "../outside", ".git/f")]
    (repo.path / "link").symlink_to(tmp_path / "outside")
    (repo.path / "up").symlink_to(tmp_path)
    with pytest.raises(DeskError, match=cause):
        WorkingTree(str(repo.path)).apply(comment)
    assert {file.read_bytes() for file in files} == {b"\xe9\nb\n"}


def test_a_fix_follows_moved_lines_but_never_lands_on_a_lookalike(repo):
    text = "def one():\n    get()\n    return 1\n\n\n\ndef two():\n    get()\n    return 2\n"
    repo.commit(files={"f": text})
    tree = WorkingTree(str(repo.path), parse(repo.git("show").encode()))
    first, second = fix(2, "    get()", "    a()\n    b()"), fix(8, "    get()", "    c()")

    applied = tree.apply(first)
    with pytest.raises(DeskError, match="has changed"):
        tree.apply(first)
    tree.apply(second)
    repo.insert_lines("f", at=1, count=1)
    tree.revert(applied)
    assert repo.read("f") == "inserted_0 = 0\n" + text.replace("get()\n    return 2", "c()\n    return 2")


def test_a_fix_that_was_edited_since_is_not_undone(repo):
    repo.write("f", "a\nb\n")
    tree = WorkingTree(str(repo.path))
    applied = tree.apply(fix())
    repo.write("f", "a\nx\nmine\n")
    with pytest.raises(DeskError, match="has changed"):
        tree.revert(applied)
    assert repo.read("f") == "a\nx\nmine\n"
