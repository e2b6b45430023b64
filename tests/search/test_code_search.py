"""Searching a real repository: what is found, and what never is."""

import pytest

from reviewdesk.search.code_search import CodeSearch
from tests.git.test_targets import load

TOTAL = "def total(items):\n    return sum(items)\n"
SECRET = "Zx9-long-Pa55word-Qq"


def places(matches):
    return [(match.path, match.line) for match in matches]


@pytest.mark.parametrize("kind", ["working tree", "index", "patch", "commit"])
def test_the_search_sees_the_reviewed_revision_and_nothing_later(repo, tmp_path, kind):
    repo.commit(files={"cart.py": TOTAL, "pay é.py": "\ufeffx = 1\r\ntotal(a)\r\n", "gone.py": "total(b)\n"})
    repo.write("cart.py", "import os\n" + TOTAL)
    repo.write("new.py", "total(c)\n")
    repo.git("rm", "-q", "gone.py")
    repo.git("add", "-A")
    (patch := tmp_path / "fix.patch").write_bytes(repo.git("diff", "HEAD").encode())
    if kind == "commit":
        repo.commit()
    for key in ("grep.column", "grep.extendedRegexp", "submodule.recurse"):
        repo.git("config", key, "true")
    code = CodeSearch(load(repo.path, str(patch) if kind == "patch" else None, staged=kind == "index"))
    repo.commit(files={"later.py": "total(d)\n", "pay é.py": "nothing = 1\n"})

    assert places(code.definitions("total")) == [("cart.py", 2)]
    assert sorted(places(code.uses("total"))) == [("new.py", 1), ("pay é.py", 2)]
    assert code.snippet("pay é.py", 0, 9).numbered() == "1  x = 1\n2  total(a)"


@pytest.mark.parametrize("as_patch", [False, True])
def test_files_that_may_not_be_sent_do_not_exist(repo, tmp_path, as_patch):
    hidden = [".env", "deploy.key", "private/a.py", "vault.py"]
    settings = {
        ".reviewdesk.toml": 'ignore = ["private/"]\n',
        ".gitignore": "local.py\n",
        ".gitattributes": "vault.py filter=git-crypt\n",
    }
    (repo.path / "link.py").symlink_to(".env")
    repo.commit(files={"cart.py": TOTAL, **settings, **dict.fromkeys([*hidden, "pay.py"], "total(a)\n")})
    repo.write("local.py", "total(a)\n")
    repo.write("cart.py", TOTAL + "x = 1\n")
    (patch := tmp_path / "fix.patch").write_bytes(repo.git("diff", "HEAD").encode())
    code = CodeSearch(load(repo.path, str(patch) if as_patch else None))

    assert places(code.uses("total")) == [("pay.py", 1)]
    assert [
        path for path in [*hidden, "local.py", "link.py", ".git/config"] if code.snippet(path, 1, 9)
    ] == []


def test_a_file_is_masked_before_it_is_cut_or_searched(repo):
    repo.commit(files={"db.yml": f"passwords:\n  - {SECRET}\n", "cart.py": TOTAL})
    repo.write("cart.py", TOTAL + "x = 1\n")
    code = CodeSearch(load(repo.path))

    assert code.snippet("db.yml", 2, 2).lines == ("  - [MASKED]",)
    assert code.find(SECRET[:8]) == []
    assert [it.start for it in code.find("sswords:")] == [1]


def test_a_patch_for_another_project_draws_out_nothing(repo, tmp_path):
    repo.commit(files={"cart.py": TOTAL})
    (patch := tmp_path / "a.patch").write_text(
        "--- a/other.py\n+++ b/other.py\n@@ -1 +1 @@\n-x = 1\n+total(x)\n"
    )
    code = CodeSearch(load(repo.path, str(patch)))

    assert (code.definitions("total"), code.snippet("cart.py", 1, 2)) == ([], None)


def test_a_partial_clone_is_searched_as_far_as_it_goes_and_fetches_nothing_for_it(repo, tmp_path):
    repo.commit(files={"a.py": "total(old)\n", "cart.py": TOTAL, "pay.py": "total(a)\n"})
    repo.commit(files={"cart.py": TOTAL + "x = 1\n"})
    repo.commit(files={"a.py": "total(new)\n"})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", f"file://{repo.path}", str(tmp_path / "partial"))

    assert places(CodeSearch(load(tmp_path / "partial", "HEAD~1")).uses("total")) == [("pay.py", 1)]
