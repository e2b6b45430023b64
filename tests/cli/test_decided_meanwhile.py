"""A review without a screen goes by the log as it is when the review ends."""

import shlex
import sys

import pytest

LEAK = {"path": "m.py", "line": 1, "severity": "high", "category": "bug", "message": "The file stays open."}
# Run as a check, it decides after the review has judged its comments and before that ends.
OTHER_SHELL = f"{shlex.quote(sys.executable)} -m reviewdesk"


@pytest.mark.parametrize(("was_rejected", "state", "code"), [(False, "rejected", 0), (True, "open", 1)])
def test_fail_on_follows_a_decision_made_during_the_review(repo, cli, was_rejected, state, code):
    repo.commit()
    repo.write("m.py", "text = open(path).read()\n")
    review = ("review", "--no-analyzers", "--findings", repo.findings(LEAK))
    key = cli.json(*review)["comments"][0]["id"]
    if was_rejected:
        cli("decide", key, "reject")
    meanwhile = f"{OTHER_SHELL} undo {key}" if was_rejected else f"{OTHER_SHELL} decide {key} reject"
    result = cli.json(*review, "--check", meanwhile, "--fail-on", "high", code=code)
    assert [comment["state"] for comment in result["comments"]] == [state]
