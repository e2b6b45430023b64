"""Noticing that a review's code, or what is stored about it, has changed on disk."""

import os
import sys
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from threading import Event
from typing import Literal

from watchfiles import Change
from watchfiles._rust_notify import RustNotify

from reviewdesk.git.watched_folders import WatchedFolders, changes_ignored
from reviewdesk.review.session import Review
from reviewdesk.store.files import make_private_folder

# "edit" is a change to files that `take_edited` names, and "code" any other that may alter the diff.
# "limit" means that the system would not watch every folder.
News = Literal["edit", "code", "log", "writing", "cache", "limit"]

_STEP_MS = 40  # Changes are reported after so long a silence,
_GROUP_MS = 120  # or after so long at the latest.
_WATCH_LIMIT = "/proc/sys/fs/inotify/max_user_watches"
# macOS watches a tree at once. Linux needs a watch for each folder, so ignored ones must be left out.
_WATCHES_TREES = sys.platform == "darwin"


class Watcher:
    def __init__(self, review: Review, loaded_at: float, file: str | None = None) -> None:
        """`file` is the patch or the single file that the target was read from."""
        self._loaded_at = loaded_at
        target = review.target
        self._log, (self._writing, self._cache) = review.log.path, review.store.folders
        self._file = file and os.path.realpath(file)
        self._root = None if target.pull else target.root
        self._changed = [file.path for file in target.diff.files]
        self._tree: WatchedFolders | None = None
        self._folders: dict[str, None] = {}  # Those of the working tree, in the order of their importance.
        self._notify: RustNotify | None = None
        self._stop = Event()
        self._edited: deque[str] = deque()

    @property
    def is_rebasing(self) -> bool:
        return bool(self._tree and self._tree.is_rebasing)

    def take_edited(self) -> set[str]:
        """The paths in the working tree that have changed since the last call."""
        return {self._edited.popleft() for _ in range(len(self._edited))}

    def stop(self) -> None:
        self._stop.set()

    def news(self) -> Iterator[set[News]]:
        """Block between reports. The first is for what happened before the watch began."""
        self._log, self._writing, self._cache = map(os.path.realpath, (self._log, self._writing, self._cache))
        self._tree = WatchedFolders(self._root) if self._root else None
        try:
            first = self._watch_again(self._list_all())
            # Reading a huge diff a second time would slow down the first keys.
            is_stale = self._file or (self._tree and self._tree.was_touched(self._loaded_at, self._changed))
            yield first if is_stale else first - {"code"}
            while self._notify:
                try:
                    changes = self._notify.watch(_GROUP_MS, _STEP_MS, 0, self._stop)
                except (OSError, RuntimeError):  # Such as for a file whose name is not UTF-8.
                    yield self._watch_again(self._list_all())
                    continue
                if isinstance(changes, str):
                    return
                yield from self._news_in(changes)
        finally:
            if self._notify:
                self._notify.close()

    def _news_in(self, changes: Collection[tuple[int, str]]) -> Iterator[set[News]]:
        paths = {path for _, path in changes}
        news = {kind for kind in map(self._kind_of, paths) if kind}
        tree = self._tree
        code = tree.relevant([path for path in paths if not self._is_stored(path)]) if tree else set()
        for path in code:
            if tree and not tree.is_of_git(path):
                self._edited.append(os.path.relpath(path, tree.root))
                news.add("edit")
            else:
                news.add("code")
        if news:
            yield news
        added = {path for change, path in changes if change == Change.added and _is_folder(path)}
        if any(map(changes_ignored, code)):
            yield self._watch_again(self._list_all())
        elif tree and added & code and not _WATCHES_TREES:
            tops = [path for path in added & code if not tree.is_of_git(path)]
            watched, new = None, dict.fromkeys(tree.under(tops))
            while new != watched:  # A folder that was made just before the watch began is not reported.
                yield self._watch_again(self._folders | new)
                watched, new = new, dict.fromkeys(tree.under(tops))
        elif added & {self._writing, self._cache}:  # It was cleared, and has been made again.
            yield self._watch_again(self._folders)

    def _kind_of(self, path: str) -> News | None:
        folder, name = os.path.split(path)
        if folder == self._writing:
            return "writing" if name.endswith(".json") and ".draft-" not in name else None
        if folder == self._cache:
            return "cache"
        return "log" if path == self._log else "code" if path == self._file else None

    def _is_stored(self, path: str) -> bool:
        """The state folder may lie inside the working tree."""
        return path.startswith((os.path.dirname(self._log), self._cache))

    def _list_all(self) -> dict[str, None]:
        if not (tree := self._tree):
            return {}
        every = dict.fromkeys([tree.root] if _WATCHES_TREES else tree.under([tree.root]))
        changed = (os.path.dirname(os.path.join(tree.root, path)) for path in self._changed)
        return {folder: None for folder in changed if folder in every} | every

    def _watch_again(self, folders: dict[str, None]) -> set[News]:
        """Changes are missed meanwhile, so the caller is told to look at everything."""
        for folder in (self._writing, self._cache):
            with suppress(OSError):
                make_private_folder(folder)
        always = [os.path.dirname(self._log), self._writing, self._cache]
        always += [os.path.dirname(self._file)] if self._file else []
        always += self._tree.of_git() if self._tree else []
        if self._notify:
            self._notify.close()
        self._notify, room = None, _share_of_watches()
        while room and not self._notify:
            self._folders = dict.fromkeys(filter(_is_folder, folders))
            wanted = list(dict.fromkeys(filter(_is_folder, always)) | self._folders)
            try:
                self._notify = RustNotify(wanted[:room], False, False, 0, _WATCHES_TREES, False)
            except (FileNotFoundError, PermissionError):  # A folder has just gone.
                room -= 1 + room // 20
            except (OSError, RuntimeError):  # Other programs have the watches.
                room = min(room, len(wanted)) // 2
        news: set[News] = {"log", "writing", "cache"}
        if self._tree or self._file:
            news.add("code")
        return news if self._notify and len(wanted) <= room else news | {"limit"}


def _is_folder(path: str) -> bool:
    """One that can be watched. The library takes no name that is not UTF-8."""
    is_text = path.isascii() or path.encode(errors="replace").decode() == path
    return is_text and os.path.isdir(path) and not os.path.islink(path) and os.access(path, os.R_OK)


def _share_of_watches() -> int:
    """Half, because the user's editor and build tools need some too."""
    try:
        with open(_WATCH_LIMIT) as limit:
            return int(limit.read()) // 2
    except (OSError, ValueError):
        return sys.maxsize
