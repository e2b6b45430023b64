"""The model is asked about doubtful repeats, and only a clear yes holds one."""

import json

import pytest

from benchmarks.second_opinion import FileModel
from reviewdesk.review.second_opinion import INSTRUCTIONS
from tests.reviewer import Reviewer

REJECTED = "The request has no timeout, so a stalled server hangs the worker."
DOUBTFUL = "If the remote server never answers, this blocks for ever and the worker pool runs dry."
UNRELATED = "The status is never compared with 200."


class ScriptedModel(FileModel):
    def __init__(self):
        super().__init__(None)
        self.asked, self.reply = [], '{"same": [1, 2, 3]}'

    def answer(self, prompt):
        if INSTRUCTIONS not in prompt:
            return json.dumps({"comments": []})
        self.asked.append(prompt)
        return self.reply


@pytest.fixture
def model(monkeypatch):
    with ScriptedModel().running() as server:
        monkeypatch.setenv("REVIEWDESK_BASE_URL", server.url)
        monkeypatch.setenv("REVIEWDESK_MODEL", "local")
        yield server


@pytest.fixture
def states(repo, model):
    """Rejects a comment on each of three lines. Then gives the states of new comments on those lines."""
    repo.commit(files={"README": "shop\n"})
    repo.commit(files={"app.py": "".join(f"value_{n} = {n}\n" for n in range(3))})
    reviewer = Reviewer(repo)

    def review(*said, **options):
        findings = [{"path": "app.py", "line": n, "category": "bug"} | it for n, it in enumerate(said, 1)]
        return [it for it in reviewer(*findings, spec="HEAD", **options) if it.state != "rejected"]

    for comment in review(*[{"message": REJECTED}] * 3):
        reviewer.latest.decide(comment.id, "reject", "wrong")
    return lambda *said, **options: [comment.state for comment in review(*said, **options)]


def test_one_cached_request_settles_only_what_the_gate_could_hold(states, model):
    said = [{"message": DOUBTFUL}, {"message": DOUBTFUL, "severity": "high"}, {"message": UNRELATED}]
    assert states(*said, no_model=True) == ["open"] * 3
    assert states(*said) == states(*said) == ["held", "open", "open"]
    [prompt] = model.asked
    assert prompt.count(DOUBTFUL) == 1 and UNRELATED not in prompt


@pytest.mark.parametrize("reply", ['{"same": []}', "Yes, 1.", '{"same": "all"}', ""])
def test_without_a_clear_yes_the_comment_is_shown(states, model, reply):
    model.reply = reply
    assert states({"message": DOUBTFUL}) == ["open"] and model.asked
