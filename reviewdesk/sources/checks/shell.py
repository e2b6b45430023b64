"""Runs a command that the user typed, within a time limit, and leaves nothing of it behind."""

import asyncio
import contextlib
import os
import signal
import subprocess
from collections.abc import Iterator
from itertools import islice
from typing import IO

from reviewdesk.background import in_thread
from reviewdesk.errors import Unavailable
from reviewdesk.git.repository import LocalRepository
from reviewdesk.limits import MB
from reviewdesk.secrets.patterns import CREDENTIAL_VARIABLES

KEPT_BYTES = MB  # Of the output's start, and again of its end.
_MAX_WALKED_FILES = 20_000  # Outside a repository, the folder may be a whole home.
# A watcher kills the command's process group when our pipe to it closes, even if we were killed.
_WATCHED = """
exec 3<&0 </dev/null
( (read _ <&3; kill -s KILL 0) >/dev/null 2>&1 & )
exec /bin/sh -c "$1" 3<&-
"""


class Shell:
    def __init__(self, cwd: str, timeout: float) -> None:
        self.timeout = timeout
        self._cwd = cwd

    def folder(self, root: str) -> str:
        """Where commands begin, below the root."""
        below = os.path.relpath(os.path.realpath(self._cwd), os.path.realpath(root))
        return "" if below.partition("/")[0] in (".", "..") else below

    def files(self, root: str) -> list[str]:
        """Block, and list the working tree's files that are not ignored."""
        repository = LocalRepository(root)
        return repository.working_files() if repository.root else list(islice(_walk(root), _MAX_WALKED_FILES))

    async def run(self, command: str, root: str) -> tuple[int | None, str]:
        """Return the exit status, which is None at the time limit, and both streams as they came.

        However it ends, nothing that the command started is left running.
        """
        process = self._start(command, os.path.join(root, self.folder(root)))
        assert process.stdin and process.stdout
        output = _HeadAndTail()
        reading = asyncio.ensure_future(in_thread(output.fill, process.stdout))
        status = None
        try:
            with contextlib.suppress(TimeoutError):
                status = await asyncio.wait_for(in_thread(process.wait), self.timeout or None)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.stdin.close()
        # A daemon that left the group may hold the pipe open for ever.
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(reading, 1)
        return status, output.text()

    def _start(self, command: str, folder: str) -> "subprocess.Popen[bytes]":
        # With PWD, tools would name files by a symbolic link to the root.
        try:
            return subprocess.Popen(
                ["/bin/sh", "-c", _WATCHED, "sh", command],
                cwd=folder,
                env={
                    name: value
                    for name, value in os.environ.items()
                    if name not in (*CREDENTIAL_VARIABLES, "PWD")
                },
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                bufsize=0,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise Unavailable(f"Cannot start the check: {error}. Correct that, then run it again.") from error


def _walk(root: str) -> Iterator[str]:
    for folder, inner, names in os.walk(root):
        inner[:] = [name for name in inner if not name.startswith(".")]
        yield from (os.path.relpath(os.path.join(folder, name), root) for name in names)


class _HeadAndTail:
    """The start and the end of a stream: compilers say what matters first, and test runners last."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._cut = False

    def fill(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := stream.read(1 << 16):
                self._kept += chunk
                if len(self._kept) > 3 * KEPT_BYTES:
                    del self._kept[KEPT_BYTES:-KEPT_BYTES]
                    self._cut = True

    def text(self) -> str:
        kept = bytes(self._kept)
        if self._cut:  # Whole lines only, since half of a secret could not be recognised.
            start, end = kept[:KEPT_BYTES].rpartition(b"\n")[0], kept[-KEPT_BYTES:].partition(b"\n")[2]
            kept = start + b"\n[output left out]\n" + end
        return kept.decode(errors="replace")
