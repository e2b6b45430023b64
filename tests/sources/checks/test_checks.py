import fcntl
import json
import subprocess
import sys
import time

import pytest

from reviewdesk.errors import BadInput
from reviewdesk.process_group import KEPT_BYTES
from reviewdesk.sources.checks.shell import Shell
from tests.doubles.groq import OpenAIDouble
from tests.reviewer import Reviewer
from tests.world import COMMAND

PYTHON = f"{sys.executable} -BS"
RUN = f"{PYTHON} main.py"
BROKEN = "numbers = [1, 2, 3]\nfirst = numbers[0]\nprint(numbers[5])\n"
# A grandchild that holds a lock for as long as it lives.
HOLDER = """
import fcntl, time
fcntl.flock(lock := open("../lock", "w"), fcntl.LOCK_EX)
open("../held", "w")
time.sleep(60)
"""
LINGERS = f"{PYTHON} holder.py & while [ ! -e ../held ]; do sleep 0.02; done"


@pytest.fixture
def review(repo):
    repo.commit("Start", {"main.py": BROKEN, "holder.py": HOLDER, "README": "shop\n"})
    repo.write("README", "changed\n")
    return Reviewer(repo)


@pytest.fixture
def model(monkeypatch):
    with OpenAIDouble() as double:
        double.answer = lambda prompt: json.dumps(
            {"cause": "Three items.", "suggestion": "print(numbers[2])"}
        )
        for name, value in double.env.items():
            monkeypatch.setenv(name, value)
        yield double


def wait_for_the_holder_to_end(repo):
    with (repo.path.parent / "lock").open() as lock:
        for _ in range(200):
            try:
                return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(0.02)
    pytest.fail("The check's child is still running.")


def explanations(model):
    return [prompt for prompt in model.prompts if "A check failed" in prompt]


def test_an_error_outside_the_diff_is_pinned_and_its_fix_is_remembered(repo, review):
    [error] = review(check=[RUN])
    assert (error.where, error.message) == ("main.py:3", "IndexError: list index out of range")
    assert [again.id for again in review(check=[RUN])] == [error.id]

    repo.write("main.py", BROKEN.replace("[5]", "[-1]"))
    assert review(check=["true"]) == []
    assert review.fixes == []
    assert review(check=[RUN]) == []
    [fix] = review.fixes
    assert (fix.fix, fix.comment.rule_code, fix.outcome) == (
        "print(numbers[-1])",
        "IndexError",
        f"`{RUN}` passes",
    )


def test_a_fix_on_a_neighbouring_line_is_remembered(repo, review):
    review(check=[RUN])
    repo.write("main.py", BROKEN.replace("[1, 2, 3]", "list(range(6))"))
    review(check=[RUN])
    assert [(fix.replaced, fix.fix) for fix in review.fixes] == [
        ("numbers = [1, 2, 3]", "numbers = list(range(6))")
    ]


@pytest.mark.parametrize("attempt", ["print(numbers[4])", "print(numbers[2]", "import os; os.abort()"])
def test_an_edit_that_still_fails_is_no_fix(repo, review, attempt):
    review(check=[RUN])
    repo.write("main.py", BROKEN.replace("print(numbers[5])", attempt))
    assert len(review(check=[RUN])) == 1
    assert review.fixes == []


def test_a_check_runs_in_the_users_folder(repo, review):
    repo.write("tool/main.py", "\n1 / 0\n")
    assert [error.where for error in review(check=[RUN], cwd=str(repo.path / "tool"))] == ["tool/main.py:2"]


def test_a_failure_with_no_place_shows_its_last_words(review):
    [failure] = review(check=["printf '\\033[31mno database\\033[0m after %s ms\\n' $$; exit 7"])
    assert (failure.path, review.problems) == ("", [])
    assert failure.message.endswith("failed with exit code 7.\nno database after <duration>")


def test_warnings_do_not_stand_in_for_the_failure(review):
    failure, warning = review(check=["echo 'main.py:1: warning: unused'; echo cannot link; false"])
    assert (warning.where, warning.severity) == ("main.py:1", "medium")
    assert failure.message.endswith("cannot link")


def test_a_check_is_refused_when_the_checkout_is_other_code(repo, review):
    assert review(check=["touch ran"], spec="HEAD") == []
    assert "the checkout is not the reviewed code" in review.problems[0]
    assert review.latest.incomplete
    assert not (repo.path / "ran").exists()


def test_an_empty_command_is_refused(review):
    with pytest.raises(BadInput, match="needs a command"):
        review(check=[" "])


def test_the_time_limit_ends_everything_that_the_command_started(repo, review, home):
    home.mkdir()
    (home / "config.toml").write_text("[check]\ntimeout = 1.5\n")
    [late] = review(check=[f"{LINGERS}; sleep 60"])
    assert "did not finish in time" in late.message
    assert "time limit of 1.5 s" in review.problems[0]
    wait_for_the_holder_to_end(repo)


def test_a_child_that_is_left_behind_neither_delays_the_review_nor_survives(repo, review):
    assert review(check=[LINGERS]) == []
    wait_for_the_holder_to_end(repo)


def test_killing_the_review_ends_the_check(repo, review):
    with subprocess.Popen([COMMAND, "review", "--check", f"{LINGERS}; sleep 60"], cwd=repo.path) as process:
        while process.poll() is None and not (repo.path.parent / "held").exists():
            time.sleep(0.02)
        process.kill()
    wait_for_the_holder_to_end(repo)


async def test_of_a_flood_only_the_start_and_the_end_are_kept(tmp_path):
    flood = "echo first; yes filler | head -c 20000000; printf '\\nlast \\377'"
    status, output = await Shell(str(tmp_path), 60).run(flood, str(tmp_path))
    assert (status, output[:6], output[-6:]) == (0, "first\n", "last \ufffd")
    assert len(output) < 2.1 * KEPT_BYTES


def test_no_credential_reaches_the_check_and_no_secret_leaves_it(review, monkeypatch, home):
    token = "ghp_" + "aB3dE5" * 6
    monkeypatch.setenv("GH_TOKEN", "ours-alone")
    monkeypatch.setenv("DEPLOY_TOKEN", "plain-looking")
    [failure] = review(check=[f'echo "[$GH_TOKEN] $DEPLOY_TOKEN {token}"; false'])
    assert "\n[] " in failure.message
    stored = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())
    for secret in ("plain-looking", token):
        assert secret not in repr(failure)
        assert secret.encode() not in stored


def test_a_model_explains_an_error_once(review, model):
    for _ in range(2):
        [error] = review(check=[RUN])
        assert (error.report.cause, error.suggestion) == ("Three items.", "print(numbers[2])")
        assert error.message == "IndexError: list index out of range"
    [prompt] = explanations(model)
    assert ">print(numbers[5])" in prompt
    assert str(review.repo.path) not in prompt


def test_the_error_shows_when_the_model_fails_or_only_talks(review, model):
    model.key = "another"
    [error] = review(check=[RUN])
    assert (error.line, error.report.cause) == (3, None)
    assert any("shown without its cause" in problem for problem in review.problems)
    model.key, model.answer = None, lambda prompt: "The list is too short."
    [error] = review(check=[RUN])
    assert (error.report.cause, error.suggestion) == ("The list is too short.", None)


@pytest.mark.parametrize("command", ["echo '.env:1: error: bad'; false", "cat .env; false"])
def test_an_error_about_an_environment_file_is_not_sent(repo, review, model, command):
    repo.write(".env", "MODE=dev\n")
    assert len(review(check=[command])) == 1
    assert explanations(model) == []


def test_a_file_outside_any_repository_is_checked_too(review, tmp_path):
    (tmp_path / "loose").mkdir()
    (tmp_path / "loose/main.py").write_text("import other\n")
    (tmp_path / "loose/other.py").write_text(BROKEN)
    [error] = review(check=[RUN], spec="main.py", cwd=str(tmp_path / "loose"))
    assert error.where == "other.py:3"


def test_go_tests_of_one_name_are_told_apart_by_their_package(repo, review):
    folders = {"a/": "shop/a", "b/": "shop/b", "a/b/": "shop/a/b", "": "shop"}
    output = ""
    for folder, package in folders.items():
        repo.write(f"{folder}f_test.go", 'package f\nt.Errorf("got")\n')
        output += f"--- FAIL: TestF (0.00s)\n    f_test.go:2: {package}\nFAIL\nFAIL\t{package}\t0.01s\n"
    repo.write("../output", output)
    assert {error.path: error.message for error in review(check=["cat ../output; false"])} == {
        f"{folder}f_test.go": package for folder, package in folders.items()
    }


@pytest.mark.parametrize(("index", "fixes"), [("[6]", []), ("[2]", ["print(numbers[2])"])])
def test_an_edit_behind_an_earlier_error_waits_for_its_proof(repo, review, index, fixes):
    repo.commit("Import", {"main.py": f"import cfg\n{BROKEN}", "cfg.py": "x = 1\n"})
    review(check=[RUN])
    repo.write("main.py", repo.read("main.py").replace("[5]", index))
    repo.write("cfg.py", "x = (\n")
    for _ in range(2):
        assert [error.path for error in review(check=[RUN])] == ["cfg.py"]
        assert review.fixes == []
    repo.write("cfg.py", "x = 2\n")
    assert all(
        (left.history.times_seen, left.history.previous_fix) == (1, None) for left in review(check=[RUN])
    )
    assert [fix.fix for fix in review.fixes if fix.comment.path == "main.py"] == fixes


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("other_edit", [False, True])
def test_a_test_that_one_edit_in_another_file_mends_remembers_it(repo, review, committed, other_edit):
    repo.commit("Test", {"main.py": "from calc import add\nassert add(1, 2) == 3\n"})
    repo.write("calc.py", "def add(a, b):\n    return a - b\n")
    if committed:
        repo.commit()
        repo.write("README", "again\n")
    assert [error.where for error in review(check=[RUN])] == ["main.py:2"]
    repo.write("calc.py", "def add(a, b):\n    return a + b\n")
    if other_edit:
        repo.write("holder.py", "pass\n" + HOLDER)
    assert review(check=[RUN]) == []
    edit = ("return a - b", "return a + b", f"`{RUN}` passes after an edit to calc.py")
    assert [(fix.replaced, fix.fix, fix.outcome) for fix in review.fixes] == ([] if other_edit else [edit])
    assert review.latest.store.failed_on() == {}
