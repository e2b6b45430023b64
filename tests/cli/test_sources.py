"""The analyzers and findings files, through the real command."""

import json

import pytest

from tests.secrets.test_secrets import BEGIN, END, ROWS, TOKENS


def test_a_review_with_no_key_comments_on_lines_and_keeps_no_secret(repo, cli, home):
    repo.commit(files={"app.py": "import requests\n"})
    repo.write("app.py", f"import requests\nKEY = '{TOKENS['groq-key']}'\nrequests.get(KEY)\n")
    repo.write("deploy.pem", "\n".join([BEGIN, *ROWS, END]))
    repo.write("pay.js", "if (total === NaN) retry();\n")
    repo.write("ruff.py", "open('ran', 'w')\n")
    printed = cli("review", "--json").stdout
    assert {(c["source"], c["path"], c["line"]) for c in json.loads(printed)["comments"]} == {
        ("secrets", "app.py", 2),
        ("ruff", "app.py", 3),
        ("secrets", "deploy.pem", 1),
        ("ast-grep", "pay.js", 1),
    }
    kept = printed.encode() + b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())
    assert TOKENS["groq-key"].encode() not in kept and ROWS[0].encode() not in kept
    assert not (repo.path / "ran").exists()


def test_a_review_written_as_json_or_sarif_can_be_read_as_findings(repo, cli, tmp_path):
    repo.commit(files={"app.py": "import os, sys\nprint(sys.argv)\n"})

    def gist(comments):
        return [
            [c[key] for key in ("path", "line", "message", "category", "severity", "suggestion")]
            for c in comments
        ]

    expected = gist(cli.comments())
    assert len(expected) == 1
    for form in ("json", "sarif"):
        (tmp_path / form).write_text(cli("review", "--format", form).stdout)
        assert gist(cli.comments("--no-analyzers", "--findings", tmp_path / form)) == expected


@pytest.mark.parametrize(("successful", "code"), [(False, 3), (True, 0)])
def test_a_scanner_that_failed_makes_the_review_incomplete(repo, cli, successful, code):
    repo.write("app.py", "a = 1\n")
    notice = {"level": "error", "message": {"text": f"Refused {TOKENS['groq-key']}"}}
    run = {
        "tool": {"driver": {"name": "Scan"}},
        "invocations": [{"executionSuccessful": successful, "toolExecutionNotifications": [notice]}],
        "results": [{"message": {"text": "Found before that."}}],
    }
    done = cli.json("review", "--no-analyzers", "--findings", repo.findings({"runs": [run]}), code=code)
    assert [comment["message"] for comment in done["comments"]] == ["Found before that."]
    assert "(Refused [MASKED])" in done["problems"][0]
