"""What the desk works out in the background for each version of the change that it shows."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from reviewdesk.background import in_thread
from reviewdesk.errors import BadInput

if TYPE_CHECKING:
    from reviewdesk.app import App
    from reviewdesk.diff.hunks import Diff
    from reviewdesk.diff.repo import Repo
    from reviewdesk.diff.target import Target
    from reviewdesk.git.history import GitHistory
    from reviewdesk.review.last_look import Version
    from reviewdesk.review.session import Review
    from reviewdesk.search.code_search import CodeSearch
    from reviewdesk.tui.window import Window

_LARGE_BYTES = 500_000
NO_REPOSITORY = "No repository stands behind this diff, so {}. Open a branch, a range or a pull request."


def has_repository(target: Target) -> bool:
    """It blocks, but fetches nothing. A patch has one if it fits the repository that the user is in."""
    return bool(target.pull or target.repo.git_range()) or target.repo.paths() is not None


class Versions:
    """The version that was seen before this one, and this one's history and code."""

    def __init__(self, window: Window, api: App) -> None:
        self._window, self._api = window, api
        self._diff: Diff | None = None
        self._recording: asyncio.Task[None] | None = None
        self._history: tuple[Diff, GitHistory] | None = None
        self._is_wanted: asyncio.Future[None] | None = None
        self._seen: Version | None = None
        self._code: dict[Repo, CodeSearch] = {}

    def record(self, review: Review, sources: asyncio.Task[None]) -> None:
        """Call for each frame. It does something once for each version."""
        if review.target.diff is self._diff or review.options.dry_run:
            return
        hunks, is_reload = self._window.page.main.document.seen, self._diff is not None
        known, read = hunks.seen_before, hunks.read
        self._is_wanted = self._is_wanted or asyncio.get_running_loop().create_future()
        self._diff, hunks.read = review.target.diff, set()

        def was_read(path: str, digests: list[int]) -> bool:
            # An open desk reloads by itself, so being on its screen does not show that anyone looked.
            return path in read if is_reload else known.issuperset(digests)

        self._recording = self._window.start(self._record(self._recording, sources, review.target, was_read))

    async def seen(self) -> Version | None:
        """None at the first look."""
        if self._is_wanted and not self._is_wanted.done():
            self._is_wanted.set_result(None)
        if self._recording:
            await asyncio.wait([self._recording])
        return self._seen

    def history(self, target: Target, otherwise: str) -> GitHistory:
        """It blocks, and for a pull request it may fetch."""
        from reviewdesk.git.history import GitHistory

        if self._history is None or self._history[0] is not target.diff:
            if (span := target.repo.git_range()) is None:
                raise BadInput(NO_REPOSITORY.format(otherwise))
            self._history = target.diff, GitHistory(target, span)
        return self._history[1]

    def search(self, target: Target) -> CodeSearch:
        from reviewdesk.search.code_search import CodeSearch

        if (known := self._code.get(target.repo)) is None:
            known = CodeSearch(target)
            self._code = dict([*self._code.items()][-1:]) | {target.repo: known}
        return known

    async def close(self) -> None:
        """A version that was shown must be kept, but quitting does not wait for a slow one."""
        if self._recording:
            await asyncio.wait([self._recording], timeout=0.2)

    async def _record(
        self,
        earlier: asyncio.Task[None] | None,
        sources: asyncio.Task[None],
        target: Target,
        was_read: Callable[[str, list[int]], bool],
    ) -> None:
        def record() -> Version | None:
            from reviewdesk.review.last_look import record_look

            return record_look(self._api.cache, target, was_read)

        if earlier:
            await asyncio.wait([earlier])
        if sum(file.size for file in target.diff.files) > _LARGE_BYTES:
            # Masking it would slow the first keys, and the sources mostly do that anyway.
            await asyncio.wait([sources, self._is_wanted or sources], return_when=asyncio.FIRST_COMPLETED)
        self._seen = await in_thread(record)
