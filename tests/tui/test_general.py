"""What outlasts a reload or a quit: unsaved words, and the marks on hunks that were not seen."""

import pytest

from tests.terminal import Terminal


@pytest.fixture
def change(repo):
    names = [f"file_{number}.py" for number in range(3)]
    repo.commit("Base", dict.fromkeys(names, "start = 0\n"))
    for name in names:
        repo.write(name, "".join(f"{name[:-3]}_{line} = {line}\n" for line in range(60)))


def test_ctrl_c_asks_before_it_leaves_a_comment_and_a_second_one_quits(change, repo):
    with Terminal(["--no-analyzers"], repo.path) as terminal:
        terminal.wait("No model")
        terminal.send("jjcHalf\x03")
        terminal.wait("Quit anyway?")
        terminal.send("n a thought")
        terminal.wait("Half a thought")
        terminal.send("\x03")
        terminal.wait("Quit anyway?")
        terminal.send("\x03")
        assert terminal.exit_code() == 0 and terminal.is_restored


async def test_q_asks_only_while_a_comment_is_unsaved(change, open_desk):
    desk = await open_desk("--no-analyzers")
    await desk.type("jjcHalf")
    await desk.press("escape", "q")
    await desk.until("A comment is not saved")
    await desk.press("n", "c", "ctrl+s", "q")
    await desk.until(lambda: not desk.app.is_running)


async def test_a_hunk_is_new_until_both_its_ends_were_on_the_screen(change, open_desk, repo):
    async def new_after_a_reload():
        await desk.press("ctrl+r")
        await desk.finished()
        return desk.app.page.document.seen.paths

    desk = await open_desk("--no-analyzers")
    repo.write("file_2.py", repo.read("file_2.py") + "more = 1\n")
    for _ in range(2):
        assert await new_after_a_reload() == {"file_2.py"}
    await desk.reopen()
    assert "New changes in 1 file" in desk.text
    await desk.press("+")
    assert await new_after_a_reload() == {"file_2.py"}
    await desk.press("G")
    assert not await new_after_a_reload()


async def test_when_every_hunk_is_new_they_stay_so_until_marked_viewed(change, open_desk, repo):
    desk = await open_desk("--no-analyzers")
    for number in range(3):
        repo.write(f"file_{number}.py", repo.read(f"file_{number}.py") + "more = 1\n")
    for _ in range(2):
        await desk.reopen()
        assert "New changes in 3 files" in desk.text
    await desk.press("space")
    await desk.reopen()
    assert "New changes in 2 files" in desk.text
