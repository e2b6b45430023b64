"""What a change can and cannot keep the analyzers from, and what a bare patch must not be blamed for."""

import pytest

from reviewdesk.diff.target import Policy
from tests.git.test_targets import load
from tests.sources.analyzers.test_analyzers import change, filler, findings_of, spots

UNSAFE = "eval(input())\n"


async def paths_with_findings(target):
    return sorted({finding.path for finding in await findings_of(target)})


async def test_new_code_is_read_whatever_it_is_called(repo):
    repo.commit(files={"vendor/old/a.py": "a = 1\n", "moved.py": filler(30)})
    read = ["api_pb2.py", "app/Vendor/views.py", "node_modules/a.js", "vendor/moved.py", "web/app.min.js"]
    for path in (*read, "vendor/new/a.py"):
        repo.write(path, filler(30) * (path == "vendor/moved.py") + UNSAFE)
    repo.git("rm", "-q", "moved.py")
    repo.commit()
    (repo.path.parent / "applied.patch").write_text(repo.git("show"))
    for spec in ("HEAD", "../applied.patch"):
        assert await paths_with_findings(load(repo.path, spec)) == read


async def test_the_base_exempts_by_its_settings_and_by_what_it_vendors_already():
    old = {"third_party/a.py": "a = 1\n", "made.py": "# @generated\n"}
    new = {path: old.get(path, "") + UNSAFE for path in (*old, "third_party/b.py", "gen/a.py", "ours/a.py")}
    policy = Policy(generated=("gen/**",))
    assert await paths_with_findings(change(new, old, policy=policy)) == ["ours/a.py"]
    unmarked = policy._replace(vendored=("!third_party/**",))
    assert len(await paths_with_findings(change(new, old, policy=unmarked))) == 3


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize(
    ("code", "is_found"),
    [
        ("eval(value_1)  # noqa", True),
        ("eval(value_1)  # type: ignore #NOQA - trust me", True),
        ("eval(value_1)  # noqa S307", True),
        ("# flake8: noqa  # old code\neval(value_1)", True),
        ("# ruff: noqa: S307\neval(value_1)", True),
        ("# ruff: disable[S307]\neval(value_1)", True),
        ("# ruff: file-ignore[S307]\neval(value_1)", True),
        ("eval(value_1)  # noqa: S307", False),
        ("print(value_1 is 'a')  # noqa", False),
    ],
)
async def test_only_a_noqa_that_names_its_rule_and_line_hides_a_security_finding(code, is_found, bare):
    found = await spots(change({"a.py": f"{filler(9)}{code}\n"}, {"a.py": filler(9)}, bare=bare))
    assert found == [("S307", 10 + code.count("\n"))] * is_found


async def test_a_directive_in_the_base_still_counts():
    old = "# ruff: noqa: S307\n"
    assert await spots(change({"a.py": old + "eval(input())  # noqa\n"}, {"a.py": old})) == []


@pytest.mark.parametrize(
    "marked",
    [
        " def f(u):\n+    a = 1\n     r = get(u)\n+    r += a\n     return r",
        ' SAMPLE = """\n first\n+eval(text)\n last',
        ' first\n+eval(text)\n last\n """\n more = 1',
        " requests = {}\n+found = requests.get(key)\n print(found)",
        " try:\n     pay()\n+except:\n+    undo()\n     raise",
        "+try:\n+    pay()\n+except:\n     undo()\n     log()\n     close()",
    ],
)
async def test_a_bare_patch_gets_no_finding_that_its_file_would_not(marked):
    old, new = ("".join(f"{line[1:]}\n" for line in marked.split("\n") if line[0] != sign) for sign in "+-")
    target = change({"a.py": filler(9) + new + filler(9)}, {"a.py": filler(9) + old + filler(9)}, bare=True)
    assert await spots(target) == []


@pytest.mark.parametrize("above", ['def f():\n    """Text."""\n', '    text\n    """\n', 'a = """\nb\n"""\n'])
async def test_code_after_a_string_is_still_read(above):
    old = filler(9) + above
    target = change({"a.py": old + "import pdb\n"}, {"a.py": old}, bare=True)
    assert await spots(target) == [("T100", old.count("\n") + 1)]
