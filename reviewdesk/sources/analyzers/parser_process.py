"""Running a parser on untrusted code: in its own process, away from the repository and from any token."""

import os
import signal
import socket
import subprocess
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryFile
from threading import Lock
from typing import IO

from reviewdesk.errors import Unavailable
from reviewdesk.text import one_line

TIMEOUT = 30.0
_NEXT_STEP = "Pass --no-analyzers to review without it."
# Many short runs keep a parser small. A shell starts them, because until a child of the desk has
# become the parser, the system counts all of the desk's memory a second time.
_LOOP = 'while read -r files; do "$@" $files </dev/null; echo $? >&0; done'
_CANNOT_RUN = (b"126\n", b"127\n")
_RUN_LOCK = Lock()  # It leaves a core to the desk, and the parsers' peaks do not add up.


class ParserProcess:
    """A command that is run again and again, each time on up to `max_texts` texts."""

    def __init__(self, name: str, command: Sequence[str], env: Mapping[str, str], max_texts: int) -> None:
        self._name, self._command, self._env, self._max_texts = name, command, env, max_texts
        self._inputs: Sequence[IO[bytes]] = []
        self._resources = ExitStack()
        self.close = weakref.finalize(self, self._resources.close)  # Also if the desk quits meanwhile.

    def path(self, index: int) -> str:
        """The name under which the program sees a text."""
        return f"/dev/fd/{self._inputs[index].fileno()}"

    def run(self, texts: Sequence[str]) -> IO[bytes]:
        """Block, and return its output, which lasts until the next run."""
        with _RUN_LOCK, as_unavailable(self._name):
            if not self._inputs:
                self._start()
            _fill(self._output, "")
            _fill(self._errors, "")
            for index, text in enumerate(texts):
                _fill(self._inputs[index], text)
            self._socket.sendall(" ".join(map(self.path, range(len(texts)))).encode() + b"\n")
            with self._socket.makefile("rb") as answers:
                code = answers.readline()
            if code in _CANNOT_RUN:
                raise FileNotFoundError
        if code != b"0\n":
            self._errors.seek(0)
            last_line = one_line(self._errors.read().decode(errors="replace").strip().rpartition("\n")[2])[
                :200
            ]
            cause = last_line or (f"exit code {int(code)}" if code else "it was stopped")
            raise Unavailable(f"{self._name} failed: {cause}. {_NEXT_STEP}")
        self._output.seek(0)
        return open(self._output.fileno(), "rb", closefd=False)

    def _start(self) -> None:
        keep = self._resources.enter_context
        # Files without names leave no unmasked code behind, however the program ends.
        files = [keep(TemporaryFile(buffering=0)) for _ in range(self._max_texts + 2)]  # noqa: SIM115
        self._output, self._errors, *self._inputs = files
        self._socket, child_socket = map(keep, socket.socketpair())
        with child_socket:
            shell = subprocess.Popen(
                ["/bin/sh", "-c", _LOOP, self._name, *self._command],
                stdin=child_socket.fileno(),
                stdout=self._output,
                stderr=self._errors,
                pass_fds=[file.fileno() for file in self._inputs],
                cwd="/",
                env=self._env,
                process_group=0,
            )
        self._resources.callback(_end, shell)
        self._socket.settimeout(TIMEOUT)


@contextmanager
def as_unavailable(name: str) -> Iterator[None]:
    """Turn a timeout, or a failure to start a program, into an error for the user."""
    try:
        yield
    except TimeoutError as error:
        raise Unavailable(f"{name} did not finish within {TIMEOUT:g} seconds. {_NEXT_STEP}") from error
    except OSError as error:
        cause = error.strerror or "it is not installed"
        raise Unavailable(f"Cannot run {name}: {cause}. {_NEXT_STEP}") from error


def _fill(file: IO[bytes], text: str) -> None:
    file.seek(0)
    file.truncate()
    with open(file.fileno(), "wb", closefd=False) as writer:
        writer.write(text.encode())
    file.seek(0)


def _end(shell: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):  # It has ended already.
        os.killpg(shell.pid, signal.SIGKILL)
    shell.wait()
