import os

import pytest

from tests.doubles.agent_stand_in import StandIn
from tests.sources.model.conftest import CALL, NO_TIMEOUT
from tests.terminal import Terminal


@pytest.fixture
def claude(repo, tmp_path, monkeypatch):
    repo.commit("Base")
    repo.write("app.py", CALL["app.py"])
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("OPENAI_API_KEY", "the-keys-value")
    stand_in = StandIn(tmp_path / "bin", "claude")
    stand_in.answers({"comments": [NO_TIMEOUT]})
    return stand_in


async def test_a_no_starts_and_remembers_nothing_and_a_yes_lasts(claude, repo, open_desk):
    desk = await open_desk("--no-analyzers")
    assert "1 OPENAI_API_KEY  2 claude" in desk.text
    await desk.press("M")
    await desk.until("claude on the PATH")
    assert "the-keys-value" not in desk.text
    await desk.press("2")
    await desk.until("to Claude Code")
    await desk.press("n")
    await desk.until("Nothing was sent")
    await desk.reopen()
    assert "No model is chosen" in desk.text and not claude.runs

    await desk.press("M", "2", "y")
    await desk.until("No timeout.")
    assert "No model" not in desk.text
    repo.write("other.py", "other = 1\n")
    await desk.reopen()
    assert any("other = 1" in run["prompt"] for run in claude.runs)


async def test_the_offer_can_be_turned_down_for_good(claude, open_desk):
    desk = await open_desk("--no-analyzers")
    await desk.press("M", "0")
    await desk.until(lambda: "Reloaded" in desk.text)
    await desk.reopen()
    assert "Pick one" not in desk.text and not claude.runs


async def test_a_stray_digit_starts_nothing_even_if_the_host_is_allowed(claude, open_desk):
    desk = await open_desk("--no-analyzers", "--allow-host", "claude-code")
    await desk.press("2")
    await desk.until("Review with Claude Code")
    await desk.press("escape")
    await desk.until("Nothing was sent")
    assert not claude.runs
    await desk.press("2", "y")
    await desk.until("No timeout.")
    await desk.press("1")
    await desk.until("1 does nothing")


def test_the_first_minute_in_a_terminal(claude, repo):
    with Terminal(["--no-analyzers"], repo.path, size=(80, 24)) as terminal:
        terminal.wait("2 claude")
        terminal.send("2")
        terminal.wait("Send code from")
        assert not claude.runs
        terminal.send("y")
        terminal.wait("No timeout.")
