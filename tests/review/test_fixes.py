"""A source's fix, from its finding to the file."""

import json

import pytest

from tests.tui import conftest

open_desk = conftest.open_desk

CODE = "def mean(xs):\n    print(xs)\n    total = sum(xs)\n    result = total / len(xs)\n    return result\n"
PRINTS = {"path": "m.py", "line": 2, "message": "A debugging print.", "delete": True}
DIVIDES = {"path": "m.py", "line": 4, "message": "It divides by zero."}
SAFE = "    result = total / max(1, len(xs))"


@pytest.fixture(autouse=True)
def change(repo):
    repo.commit()
    repo.write("m.py", CODE)


async def test_a_deletion_is_applied_after_its_line_has_moved_and_is_taken_back(open_desk, repo):
    desk = await open_desk("--no-analyzers", "--findings", repo.findings(PRINTS))
    repo.write("m.py", moved := "def show(xs):\n    print(xs)\n\n\n" + CODE)
    await desk.press("n", "f")
    assert repo.read("m.py") == moved.replace("    print(xs)\n    total", "    total")
    await desk.press("f")
    assert repo.read("m.py") == moved


async def test_a_fix_that_repeats_its_neighbours_changes_one_line(open_desk, repo):
    finding = DIVIDES | {"suggestion": f"    total = sum(xs)\n{SAFE}\n    return result"}
    desk = await open_desk("--no-analyzers", "--findings", repo.findings(finding))
    await desk.press("n", "f")
    assert repo.read("m.py") == CODE.replace("    result = total / len(xs)", SAFE)


async def test_a_fix_that_does_not_parse_is_refused_and_not_accepted(open_desk, repo):
    desk = await open_desk("--no-analyzers", "--findings", repo.findings(DIVIDES | {"suggestion": SAFE[:-1]}))
    await desk.press("n", "f")
    assert "break the syntax" in desk.text
    assert (repo.read("m.py"), "1 open" in desk.header) == (CODE, True)


def test_json_shows_a_deletion_and_no_prose_and_reads_back(repo, cli):
    found = repo.findings(PRINTS, DIVIDES | {"suggestion": "Check that the list has items."})
    for number in range(2):
        review = cli.json("review", "--no-analyzers", "--findings", found)
        assert [(it["suggestion"], it["delete"]) for it in review["comments"]] == [
            (None, True),
            (None, False),
        ]
        found = repo.write(f"../review{number}.json", json.dumps(review))
