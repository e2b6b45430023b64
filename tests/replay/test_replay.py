import json
import re
import sys

import pytest

from reviewdesk.cli.main import main
from reviewdesk.encoding import decode
from reviewdesk.errors import BadInput
from reviewdesk.git.process import Git
from reviewdesk.replay.merge_history import MergeHistory
from reviewdesk.replay.scores import (
    ARMS,
    MergedPull,
    ReplaySetup,
    Score,
    ScoreRange,
    arm_result,
    listed,
    merged,
)
from reviewdesk.view.pages.replay_report import report
from reviewdesk.view.spans import plain
from tests.doubles.groq import OpenAIDouble, refusal
from tests.doubles.hindsight import HindsightDouble

ADVICE = ["Describe the module.", "Say what this value means.", "An example would help.", "Mention the unit."]


def lines(name, count=5):
    return "".join(f"{name}_{n} = {n}\n" for n in range(count))


class Reviewer(OpenAIDouble):
    """Finds four things to document and a bug in every file, and stops answering when it is told to."""

    allowance = 1000

    def refuse(self, body):
        return refusal(401, "invalid_api_key", "Spent") if len(self.answered) >= self.allowance else None

    def answer(self, prompt):
        name = re.findall(r"(part\d)_0 = 0", prompt)[-1]
        told = [*(("docs", advice) for advice in ADVICE), ("bug", "This overflows.")]
        return [
            {"path": f"{name}.py", "quote": f"{name}_{n} = {n}", "category": category, "message": message}
            for n, (category, message) in enumerate(told)
        ]


@pytest.fixture
def replay(repo, monkeypatch, capsys):
    repo.commit("Start")
    for n in range(3):
        repo.commit(f"Add part {n} (#{n + 1})", {f"part{n}.py": lines(f"part{n}")})

    def run(*words, code=0):
        monkeypatch.setattr(sys, "argv", ["reviewdesk", "replay", str(repo.path), "--no-analyzers", *words])
        exit_code, printed = main(), capsys.readouterr()
        assert exit_code == code, printed.err
        return printed

    return run


@pytest.fixture
def model(monkeypatch):
    with Reviewer() as double:
        for name, value in double.env.items():
            monkeypatch.setenv(name, value)
        yield double


def means(printed, figure):
    return [arm[figure]["mean"] for arm in json.loads(printed.out)["arms"]]


def test_a_replay_stops_resumes_and_leaves_nothing_behind(replay, model, home, monkeypatch):
    with HindsightDouble() as hindsight:
        monkeypatch.setenv("HINDSIGHT_API_URL", hindsight.url)
        model.allowance = 5
        assert "5 of 12 reviews are done" in replay("--json", code=3).err
        model.allowance = 12  # Just enough, if nothing is asked twice.
        printed = replay("--json")
        banks = {request.path.split("/")[4] for request in hindsight.requests}
        assert len(banks) == 2 and all(bank.startswith("replay-") for bank in banks) and not hindsight.banks
    off, _, ruled, _ = means(printed, "shown")
    held = means(printed, "held")[2]
    assert (off, ruled + held) == (15, 15) and held >= 4
    assert means(printed, "repeats") == [8, 8, 0, 0]
    assert (means(printed, "accepted"), means(printed, "wanted_lost")) == ([3] * 4, [0] * 4)
    assert json.loads(printed.out)["arms"][0]["running_repeats"] == [0, 4, 8]
    assert all(means(printed, "tokens"))
    last_prompts = model.answered[2::3]
    assert ["Rejected, docs" in prompt for prompt in last_prompts] == [False, True, False, True]
    assert ["Do not raise" in prompt for prompt in last_prompts] == [False, False, True, True]
    assert list(home.iterdir()) == []


def test_a_team_that_always_slips_accepts_only_advice(replay, model):
    assert means(replay("--json", "--limit", "1", "--slip", "1"), "accepted") == [4] * 4


def test_keeping_going_counts_incomplete_reviews(replay, model):
    model.allowance = 0
    assert means(replay("--json", "--limit", "1", "--keep-going", code=3), "incomplete") == [1] * 4


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--slip", "10"], "0.1"),
        (["--runs", "0"], "--runs"),
        (["--prs", "nowhere"], "nowhere"),
        ([], "no source"),
    ],
)
def test_bad_usage_is_refused_in_one_line(replay, words, said):
    [line] = replay(*words, code=2).err.splitlines()
    assert said in line


def test_pull_requests_are_chosen_by_size_and_title_in_merge_order(repo):
    repo.commit("Start")
    repo.git("checkout", "-q", "-b", "topic")
    repo.commit("Work", {"topic.py": lines("topic")})
    repo.git("checkout", "-q", "main")
    sizes = {"Small (#1)": 3, "Least (#2)": 4, "Most (#3)": 200, "Large (#4)": 201, "No pull request": 9}
    sizes |= {"Bump ruff (#5)": 9, "Fix typos (#6)": 9, "Release 2.0 (#7)": 9}
    for n, (title, size) in enumerate(sizes.items()):
        repo.commit(title, {f"{n}.py": lines(f"n{n}", size)})
    repo.git("merge", "-q", "topic", "-m", "Merge pull request #8 from acme/topic\n\nAdd the topic")
    history = MergeHistory(Git(str(repo.path)))
    assert [(one.number, one.title) for one in history.latest(9)] == [
        (2, "Least"),
        (3, "Most"),
        (8, "Add the topic"),
    ]
    assert [one.number for one in history.latest(2)] == [3, 8]
    assert [one.title for one in history.named([(8, None), (4, None)])] == ["Add the topic", "Large"]
    with pytest.raises(BadInput, match="abcdef0 is not in this repository"):
        history.named([(9, "abcdef0")])


def test_a_gitlab_merge_is_a_pull_request():
    message = "Merge branch 'retry' into 'main'\n\nRetry hooks\n\nSee merge request acme/shop!12"
    assert merged("abc", message) == MergedPull("abc", 12, "Retry hooks")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_of_pull_requests_reads_as_people_save_it(encoding):
    text = "# mine\r\n12 abcdef0123\r\n\r\n#13  # later\r\n1234567\r\nhttps://github.com/acme/shop/pull/14/files\r\n"
    assert listed(decode(text.encode(encoding))) == [
        (12, "abcdef0123"),
        (13, None),
        (None, "1234567"),
        (14, None),
    ]
    with pytest.raises(BadInput, match="Line 2"):
        listed("12\n--all\n")


def test_the_report_gives_the_range_over_runs_and_its_caveat():
    runs = [[Score(4, 0, 1), Score(4, 2, 1, cost_usd=None)], [Score(5, 0, 5), Score(5, 4, 0)]]
    results = [arm_result(arm, runs) for arm in ARMS]
    assert results[0].figures["acceptance_rate"] == ScoreRange(0.375, 0.25, 0.5)
    setting = ReplaySetup(
        [MergedPull("a", 1, ""), MergedPull("b", 2, "")], 2, 0.1, "tiny\x1b[2J", ["ruff"], hindsight=False
    )
    rows = [plain(row) for row in report(setting, results, 80)]
    text = " ".join(" ".join(rows).split())
    assert "repeats of rejected kinds 3 3 3 3 range 2–4" in text and "cost unknown" in text
    assert "by construction" in text and "\x1b" not in text and max(map(len, rows)) <= 80
