"""Copying where the terminal's own clipboard sequence is dropped: in tmux, and in some desktop terminals."""

import os
import subprocess
import sys

from reviewdesk.config import env
from reviewdesk.errors import Unavailable

_SECONDS = 5
# With -w, tmux fills its buffer and passes the text on to the outer terminal's clipboard.
_TMUX = ["tmux", "load-buffer", "-w", "-"]
# In a process of its own, the programs that it starts cannot write over the desk, and they outlive it.
# -P keeps the folder under review off the import path.
_PYPERCLIP = [sys.executable, "-P", "-X", "utf8", "-m", "pyperclip", "--copy"]


def copy(text: str) -> None:
    tmux_failed = bool(env("TMUX")) and not _pipe(text, _TMUX)
    if _is_local_desktop():
        if not _pipe(text, _PYPERCLIP):
            raise Unavailable("If it does not paste, install wl-clipboard or xclip.")
    elif tmux_failed:
        raise Unavailable("tmux did not take the text. Run 'tmux set -g set-clipboard on'.")


def _is_local_desktop() -> bool:
    """Over SSH, this machine's clipboard is not the user's."""
    if any(map(env, ("SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY"))):
        return False
    return os.uname().sysname == "Darwin" or any(map(env, ("WAYLAND_DISPLAY", "DISPLAY", "WSL_DISTRO_NAME")))


def _pipe(text: str, command: list[str]) -> bool:
    try:
        subprocess.run(
            command,
            input=text.encode(errors="replace"),
            stdout=subprocess.DEVNULL,  # xclip stays to serve the text, and would keep a pipe open.
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            check=True,
            timeout=_SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return False
    return True
