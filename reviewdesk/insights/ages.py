"""When a review first saw each comment. Only what came before that counts as an earlier time."""

import time
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain

from reviewdesk.comments.comment import Comment
from reviewdesk.comments.likeness import is_similar, same_place
from reviewdesk.diff.target import Target

_TRIED = 5  # Of the earlier comments on one spot.


class Ages:
    def __init__(self, target: Target, earlier: Iterable[Comment]) -> None:
        self._exists = cache(lambda path: target.tree.read(path, "new") is not None)
        self._known = {comment.id: comment for comment in earlier}
        self._spots: dict[tuple[str, object], list[Comment]] = {}
        self._off_the_diff: dict[tuple[str, int], list[Comment]] = {}
        for old in self._known.values():
            for spot in _spots(old):
                self._spots.setdefault(spot, []).append(old)
            if old.code and not target.diff.at(old.path):
                self._off_the_diff.setdefault((old.code, old.anchor.occurrence), []).append(old)

    def aged(self, comment: Comment) -> Comment:
        same = self._known.get(comment.id) or next(
            chain(self._amended(comment), self._renamed(comment)), comment
        )
        return comment._replace(
            history=comment.history._replace(
                first_seen=same.history.first_seen or time.time(), recalled=same.history.recalled
            ),
            anchor=comment.anchor._replace(former_path=same.anchor.former_path),
        )

    def _amended(self, new: Comment) -> Iterator[Comment]:
        """An amend may reword a comment or its line. It is still the same time that the mistake was made."""
        for spot in _spots(new):
            yield from (old for old in self._spots.get(spot, ())[:_TRIED] if _became(old, new))

    def _renamed(self, new: Comment) -> Iterator[Comment]:
        """The diff shows no rename of a file that the change itself has added."""
        for old in self._off_the_diff.get((new.code, new.anchor.occurrence), ())[:_TRIED]:
            if is_similar(old, new) and not self._exists(old.path) and self._exists(new.path):
                yield old._replace(anchor=old.anchor._replace(former_path=old.anchor.former_path or old.path))


def _spots(comment: Comment) -> Iterator[tuple[str, object]]:
    yield comment.path, comment.line
    if comment.code:
        yield comment.path, (comment.code.strip(), comment.anchor.occurrence)
        yield (
            comment.path,
            (comment.anchor.above.rpartition("\n")[2], comment.anchor.below.partition("\n")[0], None),
        )


def _became(old: Comment, new: Comment) -> bool:
    if same_place(old, new):
        is_another = old.anchor.occurrence != new.anchor.occurrence
    else:
        is_another = (
            bool(old.code) and old.code in f"{new.anchor.above}\n{new.anchor.below}"
        )  # It was only pushed aside.
    return not is_another and is_similar(old, new)
