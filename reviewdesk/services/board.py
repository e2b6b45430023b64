"""A review's comments over time: those that are raised, those of them that show, and those that wait."""

from collections.abc import Callable, Collection, Iterable, Sequence
from operator import attrgetter

from reviewdesk.core.comment import CHECK, OWN, Comment, Finding
from reviewdesk.core.learning.gate import Gate
from reviewdesk.core.pin import Pinner, claim_of
from reviewdesk.core.twins import fold_siblings, merge_twins
from reviewdesk.services.ports.store import ReviewStore
from reviewdesk.services.writing import Writer

_PATH = attrgetter("path")


class Board:
    def __init__(
        self, store: ReviewStore, pinner: Pinner, writer: Writer, gate_for: Callable[[Collection[str]], Gate]
    ) -> None:
        self.shown: dict[str, Comment] = {}
        self.restored = False
        self._store, self._pinner, self._writer, self._gate_for = store, pinner, writer, gate_for
        self._by_path: dict[str, dict[str, Comment]] = {}
        # Their code is gone or their source is off. They are kept until that source has had its say.
        self._dormant: dict[str, Comment] = {}

    def raised(self) -> list[Comment]:
        return [comment for comments in self._by_path.values() for comment in comments.values()]

    def known(self) -> list[Comment]:
        return [*self.raised(), *self._dormant.values()]

    def on(self, path: str) -> Collection[Comment]:
        return self._by_path.get(path, {}).values()

    def restore(self, waits: Callable[[Comment], bool]) -> frozenset[str]:
        """Bring back the comments of earlier runs, each on the lines where its code stands now."""
        shown = [comment for comment in self._store.comments() if comment.source != OWN]
        self._dormant = {comment.id: comment for comment in (*shown, *self._store.dormant())}
        superseded = {comment.id for comment in self._dormant.values() if comment.source == CHECK}
        superseded -= {comment.id for comment in shown}
        stored = sorted(self._dormant.values(), key=_PATH)
        followed = (
            self._pinner.follow(each) for each in stored if not (waits(each) or each.id in superseded)
        )
        paths = self.put([*self._writer.own(), *filter(None, followed)])
        self.restored = True
        return paths

    def save(self, person: str) -> None:
        if self.restored:
            unseen = [comment for comment in self.known() if comment.id not in self.shown]
            self._store.save_comments(list(self.shown.values()), unseen, person)

    def pinned(self, findings: Sequence[Finding], source: str, earlier: Iterable[Comment]) -> list[Comment]:
        """Block, and return the findings as comments. One that was pinned before stays with its code."""
        claimed = {each.claim: each for each in earlier if each.claim and each.source == source and each.line}
        comments = []
        for finding in sorted(findings, key=_PATH):
            before = claimed.get(claim_of(finding) or "")
            moved = before and self._pinner.follow(before)
            if comment := moved if before else self._pinner.pin(finding, source):
                comments.append(comment)
        return comments

    def put(self, comments: Collection[Comment]) -> frozenset[str]:
        """Judge comments, new or known, and return the paths on which that changed what is shown."""
        paths = {comment.path for comment in comments}
        if not paths:
            return frozenset()
        gate = self._gate_for(paths)
        for comment in comments:
            self._dormant.pop(comment.id, None)
            alone = (
                comment._replace(twins=(), sibling_lines=()) if comment.twins or comment.siblings else comment
            )
            self._by_path.setdefault(comment.path, {})[comment.id] = gate.judge(self._writer.edited(alone))
        return self._show(paths)

    def remove(self, comments: Collection[Comment]) -> frozenset[str]:
        for comment in comments:
            del self._by_path[comment.path][comment.id]
            self.shown.pop(comment.id, None)
        paths = frozenset(comment.path for comment in comments)
        return paths | self._show(paths)

    def retire(self, comments: Collection[Comment], is_over: Callable[[Comment], bool]) -> frozenset[str]:
        """Take comments off the board. They, and the other dormant ones, are kept unless they are over."""
        self._dormant = {each.id: each for each in (*self._dormant.values(), *comments) if not is_over(each)}
        return self.remove(comments)

    def keep_dormant(self, comments: Iterable[Comment]) -> None:
        self._dormant |= {comment.id: comment for comment in comments}

    def _show(self, paths: Iterable[str]) -> frozenset[str]:
        changed = set()
        for path in paths:
            merged = {comment.id: comment for comment in fold_siblings(merge_twins(self.on(path)))}
            for key in self._by_path[path]:
                if self.shown.get(key) != merged.get(key):
                    changed.add(path)
                if key not in merged:
                    self.shown.pop(key, None)
            self.shown |= merged
        return frozenset(changed)
