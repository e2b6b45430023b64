"""The user's own editor."""

import os
import shlex
import subprocess
import tempfile

from reviewdesk.config import env
from reviewdesk.encoding import decode
from reviewdesk.errors import Unavailable
from reviewdesk.git.process import Git, GitMissing

# Most editors take "+LINE FILE". These take "FILE:LINE", some after a flag.
_COLON_STYLE = {"code": ["-g"], "codium": ["-g"], "cursor": ["-g"], "subl": [], "zed": [], "hx": []}
_CANNOT_START = (126, 127)  # The shell's exit codes.


def edit_file(path: str, line: int | None = None) -> None:
    editor = env("VISUAL") or env("EDITOR") or _gits_editor() or "vi"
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


def _gits_editor() -> str:
    try:
        return Git(".").start("var", "GIT_EDITOR").text().strip()
    except GitMissing:
        return ""
