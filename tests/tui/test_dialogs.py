"""Every dialog moves and closes with the same keys."""

import asyncio

import pytest

from reviewdesk.tui.dialogs.prompts import LineDialog
from tests.view.scenes import numbered


@pytest.fixture
async def desk(repo, home, open_desk):
    """With `down` on the user's own key."""
    home.mkdir(parents=True, exist_ok=True)
    (home / "config.toml").write_text('[keys]\ndown = "J"\n')
    repo.commit()
    repo.write("app.py", numbered(40))
    repo.write("util.py", "x = 1\n")
    findings = [
        {"path": "app.py", "line": n, "category": "bug", "message": f"Fault {n}."} for n in range(1, 41)
    ]
    desk = await open_desk("--no-analyzers", "--findings", repo.findings(*findings), size=(80, 24))
    await desk.press("n", "a", "a", "a")
    return desk


async def test_lists_follow_the_desks_keys_and_close_on_escape_or_q(desk):
    for keys in ("R", "i", "m4"):
        for way_out in ("escape", "q"):
            await desk.type(keys)
            await desk.until(" 1 of ")
            for key, place in (("J", 2), ("up", 1), ("down", 2), ("g", 1)):
                await desk.press(key)
                assert f" {place} of " in desk.text.split("╰")[-1]
            await desk.press("G")
            assert desk.app.screen.pane.scroller.value is desk.app.screen.pane.scroller.values[-1]
            await desk.press(way_out)
            assert desk.app.shows_page and desk.app.is_running


async def test_where_text_is_typed_only_the_arrows_move(desk):
    for key in "lp:t":
        await desk.press(key, "down")
        assert " 2 of " in desk.text
        await desk.press("pageup")
        assert " 1 of " in desk.text
        await desk.type("Jq")
        assert "Jq" in desk.text
        await desk.press("escape")
        assert desk.app.shows_page


async def test_keys_typed_ahead_wait_for_a_dialog_that_is_slow_to_open(desk, monkeypatch):
    async def slowly(self):
        await asyncio.sleep(1)

    monkeypatch.setattr(LineDialog, "on_compose", slowly, raising=False)
    await desk.type("AIt matters.\n")
    await desk.until("4 accepted")
    assert desk.review.log.standing()[-1].reason == "It matters."
