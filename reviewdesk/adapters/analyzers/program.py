"""Running a parser on strangers' code: in its own process, away from the repository and from any token."""

import subprocess
from collections.abc import Mapping, Sequence

from reviewdesk.core.errors import Unavailable
from reviewdesk.core.text import one_line

TIMEOUT = 30.0
_NEXT_STEP = "Pass --no-analyzers to review without it."


def run(
    name: str, command: Sequence[str], env: Mapping[str, str], data: bytes = b"", files: Sequence[int] = ()
) -> bytes:
    try:
        done = subprocess.run(
            command, input=data, capture_output=True, cwd="/", env=env, pass_fds=files, timeout=TIMEOUT
        )
    except subprocess.TimeoutExpired as error:
        raise Unavailable(f"{name} did not finish within {TIMEOUT:g} seconds. {_NEXT_STEP}") from error
    except OSError as error:
        raise cannot_run(name, error) from error
    if done.returncode:
        last_words = one_line(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])[:200]
        raise Unavailable(f"{name} failed: {last_words or f'exit code {done.returncode}'}. {_NEXT_STEP}")
    return done.stdout


def cannot_run(name: str, error: OSError) -> Unavailable:
    return Unavailable(f"Cannot run {name}: {error.strerror or 'it is not installed'}. {_NEXT_STEP}")
