"""The user's editor and clipboard."""

import os
import shlex
import subprocess
import sys
import tempfile

from reviewdesk.config import env
from reviewdesk.encoding import decode
from reviewdesk.errors import Unavailable
from reviewdesk.git.process import Git, GitMissing

# Most editors take "+LINE FILE". These take "FILE:LINE", some after a flag.
_COLON_STYLE = {"code": ["-g"], "codium": ["-g"], "cursor": ["-g"], "subl": [], "zed": [], "hx": []}
_CANNOT_START = (126, 127)  # The shell's exit codes.

_COPY_SECONDS = 5
# With -w, tmux fills its buffer and passes the text on to the outer terminal's clipboard.
_TMUX = ["tmux", "load-buffer", "-w", "-"]
# In a process of its own, the programs that it starts cannot write over the desk, and they outlive it.
# -P keeps the folder under review off the import path.
_PYPERCLIP = [sys.executable, "-P", "-X", "utf8", "-m", "pyperclip", "--copy"]


def edit_file(path: str, line: int | None = None) -> None:
    editor = env("VISUAL") or env("EDITOR") or _git_editor() or "vi"
    try:
        words = shlex.split(editor)
        flags = _COLON_STYLE.get(os.path.basename(words[0]))
        if line is None:
            place = [path]
        else:
            place = [f"+{line}", path] if flags is None else [*flags, f"{path}:{line}"]
        # Through the shell, as git runs it, so that `~` and variables work. The path stays an argument.
        code = subprocess.run(["/bin/sh", "-c", f'{editor} "$@"', editor, *place], check=False).returncode
    except (OSError, ValueError, IndexError):
        code = _CANNOT_START[0]
    if code in _CANNOT_START:
        raise Unavailable(f"Cannot start the editor '{editor}'. Set EDITOR to one that is installed.")
    if code:
        raise Unavailable(f"The editor '{editor}' exited with {code}.")


def edit_text(text: str) -> str:
    try:
        with tempfile.TemporaryDirectory(prefix="reviewdesk-") as folder:
            path = os.path.join(folder, "comment.md")
            with open(path, "wb") as file:
                file.write(text.encode())
            edit_file(path)
            with open(path, "rb") as saved:
                return decode(saved.read()).replace("\r\n", "\n")
    except OSError as error:
        raise Unavailable(
            f"Cannot use a temporary file for the editor: {error.strerror}. Go on here, or set TMPDIR."
        ) from error


def copy_to_clipboard(text: str) -> None:
    """For where the terminal's own clipboard sequence is dropped: in tmux, and in some desktop terminals."""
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
            timeout=_COPY_SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return False
    return True


def _git_editor() -> str:
    try:
        return Git(".").start("var", "GIT_EDITOR").text().strip()
    except GitMissing:
        return ""
