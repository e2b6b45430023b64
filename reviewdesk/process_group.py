"""Runs a shell command within a time limit, and leaves nothing of it behind."""

import asyncio
import contextlib
import os
import signal
import subprocess
from collections.abc import Mapping
from typing import IO

from reviewdesk.background import in_thread
from reviewdesk.limits import MB

KEPT_BYTES = MB  # Of the output's start, and again of its end.
# A watcher kills the command's process group when our pipe to it closes, even if we were killed.
_WATCHED = """
exec 3<&0 </dev/null
( (read _ <&3; kill -s KILL 0) >/dev/null 2>&1 & )
exec /bin/sh -c "$1" 3<&-
"""


async def run_in_group(
    command: str, folder: str, environment: Mapping[str, str], timeout: float
) -> tuple[int | None, str]:
    """Return the exit status, which is None at the time limit, and both streams as they came.

    A timeout of zero means none. Raises `OSError` or `ValueError` if the command cannot start.
    """
    process = subprocess.Popen(
        ["/bin/sh", "-c", _WATCHED, "sh", command],
        cwd=folder,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        start_new_session=True,
    )
    assert process.stdin and process.stdout
    output = _HeadAndTail()
    reading = asyncio.ensure_future(in_thread(output.fill, process.stdout))
    status = None
    try:
        with contextlib.suppress(TimeoutError):
            status = await asyncio.wait_for(in_thread(process.wait), timeout or None)
    finally:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.stdin.close()
    # A daemon that left the group may hold the pipe open for ever.
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(reading, 1)
    return status, output.text()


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
