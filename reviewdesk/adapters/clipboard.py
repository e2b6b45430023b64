"""Copying from inside tmux, which by default drops a program's own clipboard sequence."""

import subprocess

from reviewdesk.config import env
from reviewdesk.core.errors import Unavailable


def copy(text: str) -> None:
    if not env("TMUX"):
        return
    try:
        # With -w, tmux fills its buffer and passes the text on to the outer terminal's clipboard.
        command = ["tmux", "load-buffer", "-w", "-"]
        subprocess.run(command, input=text.encode(), capture_output=True, check=True, timeout=2)
    except (OSError, subprocess.SubprocessError) as error:
        raise Unavailable("tmux did not take the text. Run 'tmux set -g set-clipboard on'.") from error
