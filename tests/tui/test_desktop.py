"""The editor, the clipboard and the keyboard of the machine that the desk runs on."""

import os
import sys

import pytest

from reviewdesk.desktop import copy_to_clipboard, edit_file
from reviewdesk.errors import Unavailable
from tests.terminal import Terminal
from tests.tui.test_acting import LEAK, change, editor  # noqa: F401

# macOS cannot wait for keys on /dev/tty.
WITHOUT_DEV_TTY = """
import sys
from reviewdesk.cli.main import main

sys.addaudithook(lambda event, details: event == "open" and details[0] == "/dev/tty" and sys.exit(42))
sys.exit(main())
"""


@pytest.fixture
def xclip(tmp_path, monkeypatch):
    """A local desktop, whose clipboard is a file. It takes no text until the file `go` is there."""
    if sys.platform != "linux":
        pytest.skip("stands in for X11")
    (folder := tmp_path / "bin").mkdir()
    wait = f"until [ -e {folder}/go ]; do sleep 0.02; done"
    (folder / "xclip").write_text(
        f"#!/bin/sh\n{wait}\ncat > {folder}/part; mv {folder}/part {folder}/copied\n"
    )
    (folder / "xclip").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    monkeypatch.setenv("DISPLAY", ":99")
    for name in ("SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    return folder


async def test_copying_reaches_a_slow_system_clipboard_while_keys_go_on(open_desk, repo, xclip):
    desk = await open_desk("--no-analyzers", "--findings", repo.findings(LEAK | {"message": "Schließen."}))
    await desk.press("n", "y", "a")
    assert "1 accepted" in desk.header
    (xclip / "go").touch()
    await desk.until((xclip / "copied").exists)
    assert "Schließen." in (xclip / "copied").read_text()


def test_over_ssh_this_machines_clipboard_is_left_alone(xclip, monkeypatch):
    (xclip / "go").touch()
    monkeypatch.setenv("SSH_TTY", "/dev/pts/1")
    copy_to_clipboard("text")
    assert not (xclip / "copied").exists()


def test_gits_editor_is_used_when_no_variable_names_one(repo, tmp_path, monkeypatch):
    editor(tmp_path, 'echo "$@" > ~/opened')
    repo.git("config", "core.editor", "~/editor --wait")
    monkeypatch.chdir(repo.path)
    monkeypatch.delenv("EDITOR", raising=False)
    edit_file("/a $(b).py", 3)
    assert (tmp_path / "opened").read_text() == "--wait +3 /a $(b).py\n"
    monkeypatch.setenv("EDITOR", "no-such-editor")
    with pytest.raises(Unavailable, match="Cannot start the editor 'no-such-editor'"):
        edit_file("/a.py")


def test_shift_changes_nothing_about_space_and_backspace_under_the_kitty_protocol(repo):
    with Terminal(["--no-analyzers"], repo.path) as terminal:
        terminal.send("cA\x1b[32;2uB\x1b[32;2;32uC\x1b[32;65uDx\x1b[127;2u.")
        terminal.wait("A B C D.")


def test_after_a_patch_on_standard_input_the_terminal_is_opened_by_its_name(repo, tmp_path):
    (tmp_path / "patch").write_text(repo.git("show", repo.commit()) + "\n")
    command = [sys.executable, "-c", WITHOUT_DEV_TTY]
    with (
        open(tmp_path / "patch") as patch,
        Terminal(["-"], repo.path, stdin=patch, command=command) as terminal,
    ):
        terminal.wait("def load")
        assert terminal.quit() == 0
