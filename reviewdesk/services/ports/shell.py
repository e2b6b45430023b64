"""Where the user's own commands run."""

from collections.abc import Sequence
from typing import Protocol


class Shell(Protocol):
    @property
    def timeout(self) -> float: ...

    def folder(self, root: str) -> str:
        """Where commands begin, below the root."""

    def files(self, root: str) -> Sequence[str]:
        """Block, and list the working tree's files that are not ignored."""

    async def run(self, command: str, root: str) -> tuple[int | None, str]:
        """Return the exit status, which is None at the time limit, and both streams as they came.

        However it ends, nothing that the command started is left running.
        """
