"""Runs a command that the user typed, in the folder where they typed it."""

import os
from collections.abc import Iterator
from itertools import islice

from reviewdesk.errors import Unavailable
from reviewdesk.git.repository import LocalRepository
from reviewdesk.process_group import run_in_group
from reviewdesk.secrets.patterns import CREDENTIAL_VARIABLES

_MAX_WALKED_FILES = 20_000  # Outside a repository, the folder may be a whole home.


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
        """Return the exit status, which is None at the time limit, and both streams as they came."""
        withheld = (*CREDENTIAL_VARIABLES, "PWD")  # With PWD, tools would name files by a link to the root.
        environment = {name: value for name, value in os.environ.items() if name not in withheld}
        folder = os.path.join(root, self.folder(root))
        try:
            return await run_in_group(command, folder, environment, self.timeout)
        except (OSError, ValueError) as error:
            raise Unavailable(f"Cannot start the check: {error}. Correct that, then run it again.") from error


def _walk(root: str) -> Iterator[str]:
    for folder, inner, names in os.walk(root):
        inner[:] = [name for name in inner if not name.startswith(".")]
        yield from (os.path.relpath(os.path.join(folder, name), root) for name in names)
