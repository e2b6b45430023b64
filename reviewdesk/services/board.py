"""A review's comments: all that were raised, and of those the ones that are shown."""

from collections.abc import Callable, Collection, Iterable

from reviewdesk.core.comment import Comment
from reviewdesk.core.gate import Gate
from reviewdesk.core.twins import merge_twins


class Board:
    def __init__(self, gate_for: Callable[[Collection[str]], Gate]) -> None:
        self.shown: dict[str, Comment] = {}
        self._gate_for = gate_for
        self._by_path: dict[str, dict[str, Comment]] = {}

    def raised(self) -> list[Comment]:
        return [comment for comments in self._by_path.values() for comment in comments.values()]

    def on(self, path: str) -> Collection[Comment]:
        return self._by_path.get(path, {}).values()

    def put(self, comments: Collection[Comment]) -> frozenset[str]:
        """Judge comments, new or known, and return the paths on which that changed what is shown."""
        paths = {comment.path for comment in comments}
        if not paths:
            return frozenset()
        gate = self._gate_for(paths)
        for comment in comments:
            self._by_path.setdefault(comment.path, {})[comment.id] = gate.judge(comment)
        return self._show(paths)

    def remove(self, comments: Collection[Comment]) -> frozenset[str]:
        for comment in comments:
            del self._by_path[comment.path][comment.id]
            self.shown.pop(comment.id, None)
        paths = frozenset(comment.path for comment in comments)
        return paths | self._show(paths)

    def _show(self, paths: Iterable[str]) -> frozenset[str]:
        changed = set()
        for path in paths:
            merged = {comment.id: comment for comment in merge_twins(self.on(path))}
            for key in self._by_path[path]:
                if self.shown.get(key) != merged.get(key):
                    changed.add(path)
                if key not in merged:
                    self.shown.pop(key, None)
            self.shown |= merged
        return frozenset(changed)
