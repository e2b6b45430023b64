import json
import stat
import subprocess

import pytest

from tests.doubles.groq import GroqDouble
from tests.world import COMMAND, TEAM, Cli

CODE = "import os\n\n\ndef load(name):\n    text = open(name).read()\n    return text.split(os.linesep)\n"
LEAK = {"path": "app.py", "line": 5, "category": "bug", "severity": "high", "message": "The file stays open."}
DOCS = {"path": "app.py", "line": 4, "category": "docs", "severity": "low", "message": "Add a docstring."}
QUIET = ("--no-model", "--no-analyzers")


@pytest.fixture(autouse=True)
def change(repo):
    repo.commit("Base", {"app.py": "import os\n"})
    repo.write("app.py", CODE)


def states(comments):
    return [(comment["line"], comment["state"]) for comment in comments]


def test_the_json_has_the_public_shape(cli, repo):
    repo.write("uv.lock", "version = 1\n")
    review = cli.json("review", "--findings", repo.findings(LEAK), *QUIET)
    assert (review["team"], review["problems"]) == (TEAM, [])
    assert review["files"] == [
        {"path": "app.py", "added": 5, "removed": 0, "skipped": None},
        {"path": "uv.lock", "added": 1, "removed": 0, "skipped": "lock"},
    ]
    expected = LEAK | {"source": "findings", "state": "open", "held_because": None, "suggestion": None}
    assert review["comments"][0].items() >= (expected | {"times_seen": 1, "previous_fix": None}).items()
    spent = {"requests": 0, "prompt_tokens": 0, "completion_tokens": 0, "cost_usd": 0}
    assert review["usage"].items() >= spent.items()


def test_comments_and_decisions_come_back_and_follow_their_code(cli, repo, tmp_path):
    docs, leak = cli.comments("--findings", repo.findings(LEAK, DOCS), *QUIET)
    elsewhere = Cli(tmp_path)
    elsewhere("decide", docs["id"], "reject")
    elsewhere("decide", leak["id"], "accept")
    repo.insert_lines("app.py", at=2, count=7)
    again = cli.comments(*QUIET)
    assert states(again) == [(11, "rejected"), (12, "accepted")]
    assert [comment["id"] for comment in again] == [docs["id"], leak["id"]]
    elsewhere("undo", docs["id"])
    assert states(cli.comments(*QUIET)) == [(11, "open"), (12, "accepted")]


def test_a_rejection_holds_the_comment_in_another_review_unless_memory_is_off(cli, repo):
    findings = ("--findings", repo.findings(DOCS), *QUIET)
    cli("decide", cli.comments(*findings)[0]["id"], "reject")
    commit = repo.commit()
    (held,) = cli.comments(commit, *findings)
    assert held["state"] == "held"
    assert "me@example.invalid rejected this" in held["held_because"]
    assert "1 comment held" in cli("review", commit, *findings).stdout
    assert states(cli.comments(commit, "--no-memory", *findings)) == [(4, "open")]


def test_what_a_source_no_longer_says_goes_and_a_source_that_is_off_is_silent(cli, repo):
    repo.write("app.py", CODE + 'print(f"done")\n')
    assert len(cli.comments("--findings", repo.findings(LEAK, DOCS))) == 3
    comments = cli.comments("--findings", repo.findings(LEAK), *QUIET)
    assert [comment["message"] for comment in comments] == [LEAK["message"]]


def test_a_quote_that_is_nowhere_is_held_unless_it_is_serious(cli, repo):
    lost = LEAK | {"quote": "os.system(name)", "severity": "medium"}
    serious = lost | {"category": "validation", "severity": "high", "message": "Unchecked."}
    comments = cli.comments(
        "--findings", repo.findings(lost, serious, lost | {"category": "security", "message": "Shell."})
    )
    assert {(c["category"], c["line"], c["state"], c["unplaced"]) for c in comments} == {
        ("bug", None, "held", True),
        ("validation", None, "open", True),
        ("security", None, "open", True),
    }


def test_fail_on_counts_open_and_accepted_comments(cli, repo):
    findings = ("--findings", repo.findings(LEAK), *QUIET)
    cli("review", *findings, "--fail-on", "critical", code=0)
    (leak,) = cli.comments(*findings, "--fail-on", "High", code=1)
    cli("decide", leak["id"], "accept")
    cli("review", *findings, "--fail-on", "medium", code=1)
    cli("decide", leak["id"], "reject")
    cli("review", *findings, "--fail-on", "low", code=0)


def test_accepted_comments_export_as_markdown(cli, repo):
    fix = LEAK | {"suggestion": "    text = Path(name).read_text()"}
    _, leak = cli.comments("--findings", repo.findings(fix, DOCS), *QUIET)
    cli("decide", leak["id"], "accept")
    text = cli("review", "--format", "markdown", "--state", "accepted", *QUIET).stdout
    assert "## app.py:5" in text
    assert "Replace with:\n\n```\n    text = Path(name).read_text()\n```" in text
    assert "docstring" not in text


@pytest.mark.parametrize("form", ["text", "markdown", "json", "sarif"])
def test_strangers_text_is_printed_as_text(cli, repo, form):
    hostile = "\x1b]0;title\x07\x9b2J\u202e"
    path = f"a{hostile}.py"
    repo.write(path, f"x = '{hostile}'\n")
    repo.commit(f"Title {hostile}")
    finding = {
        "path": path,
        "line": 1,
        "message": f"![x](//x.invalid) <img> {hostile}",
        "suggestion": hostile,
    }
    text = cli("review", "HEAD", "--findings", repo.findings(finding), "--format", form).stdout
    assert "title" in text
    assert not set(text) & set("\x1b\x07\x9b\u202e")
    assert form != "markdown" or r"![x]\(//x.invalid) \<img>" in text


def test_a_secret_is_reported_but_reaches_neither_the_output_nor_the_disk(cli, repo, home):
    secret = "ghp_" + "k3Jx9" * 7 + "Q"
    repo.write("app.py", CODE + f'TOKEN = "{secret}"\n')
    printed = cli(
        "review", "--json", "--findings", repo.findings(LEAK | {"message": f"See {secret}."})
    ).stdout
    comments = json.loads(printed)["comments"]
    assert "secrets" in {comment["source"] for comment in comments}
    for comment in comments:
        cli("decide", comment["id"], "reject", "--reason", f"{secret} is revoked")
    stored = [file for file in home.rglob("*") if file.is_file()]
    assert secret not in printed
    assert [file for file in stored if secret.encode() in file.read_bytes()] == []
    assert [
        file for file in (home, *home.rglob("*")) if file.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    ] == []


def test_a_review_needs_no_writable_home(cli, repo, home):
    home.write_text("a file, where a folder should be")
    assert states(cli.comments("--findings", repo.findings(LEAK), *QUIET)) == [(5, "open")]


@pytest.mark.parametrize(
    "words", [["--format", "pdf"], ["--findings", "missing.jsonl"], ["nowhere"], ["--x"]]
)
def test_bad_usage_gets_one_line_and_exit_code_2(cli, words):
    done = cli("review", *words, code=2)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)


def test_a_mistyped_check_does_not_haunt_later_reviews(cli):
    assert len(cli.comments("--check", "no-such-command", *QUIET)) == 1
    assert cli.comments("--fail-on", "low", *QUIET) == []


def test_a_rejection_covers_the_siblings_that_were_shown_but_not_a_later_one(cli, repo):
    repo.write("run.js", code := "debugger; // First.\ndebugger; // Second.\n")
    (comment,) = cli.comments()
    assert (comment["line"], comment["sibling_lines"]) == (1, [2])
    cli("decide", comment["id"], "reject", "--why", "wrong")
    assert states(cli.comments("--fail-on", "low")) == [(1, "rejected")]
    repo.write("run.js", code + "debugger; // Third.\n")
    assert states(cli.comments("--fail-on", "low", code=1)) == [(1, "rejected"), (3, "open")]
    assert states(cli.comments(repo.commit())) == [(1, "held"), (3, "open")]


def test_output_that_cannot_be_encoded_or_written_is_no_crash(repo):
    assert "0 open \\xb7" in Cli(repo.path, PYTHONIOENCODING="ascii")("review", *QUIET).stdout
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [COMMAND, "review"], cwd=repo.path, stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert (done.returncode, done.stderr.count("\n")) == (3, 1)


def test_a_models_comment_outlasts_its_silence_until_the_code_around_it_changes(repo):
    padding = "".join(f"value_{n} = {n}\n" for n in range(9))
    repo.write("app.py", CODE + padding)
    with GroqDouble() as groq:
        cli = Cli(repo.path, **groq.env)
        groq.comments = [LEAK | {"quote": "text = open(name).read()", "severity": "medium"}]
        assert states(cli.comments("--no-analyzers")) == [(5, "open")]
        groq.comments = []
        repo.write("app.py", CODE + padding + "far_away = True\n")
        assert states(cli.comments("--no-analyzers")) == [(5, "open")]
        repo.insert_lines("app.py", at=6, count=1)
        (held,) = cli.comments("--no-analyzers", "--fail-on", "low")
    assert "did not raise it again" in held["held_because"]
