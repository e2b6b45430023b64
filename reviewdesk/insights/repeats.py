"""How often a comment's problem was seen before it, and what fixed it then."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain

from reviewdesk.comments.comment import Comment
from reviewdesk.comments.records import Decision, FixRecord
from reviewdesk.comments.same_problem import (
    differ,
    is_exact,
    is_similar,
    same_place,
    search_texts,
    signature_of,
)
from reviewdesk.diff.target import Target
from reviewdesk.insights.sightings import MistakeSighting, ThisChange, shown_fix, sightings
from reviewdesk.store.log.log import Log

# Candidates come best first, so more are read only while the last few still hold a similar one.
_DEPTHS = (10, 30, 100)
_MAX_CANDIDATES = 5  # Of the earlier comments at one location.


class RepeatFinder:
    """Finds earlier sightings of the mistakes in one change."""

    def __init__(self, log: Log, change: ThisChange) -> None:
        self._log = log
        self._change = change
        self._search = cache(log.mistakes)
        self._sightings: dict[frozenset[str], list[MistakeSighting]] = {}

    def similar(self, comment: Comment) -> list[MistakeSighting]:
        records = [record for text in search_texts(comment) for record in self._alike(comment, text)]
        found = {record.id: record for record in (*records, *self._recalled(comment))}
        if (key := frozenset(found)) not in self._sightings:
            self._sightings[key] = sightings(found.values())
        return self._sightings[key]

    def before(self, comment: Comment) -> list[MistakeSighting]:
        return self._change.before(comment, self.similar(comment))

    def with_history(self, comment: Comment) -> Comment:
        """The comment with its count of repeats, and the fix that worked before."""
        similar = self.similar(comment)
        before = self._change.before(comment, similar)
        exact = [seen for seen in before if is_exact(comment, seen.comment)]
        # A fix is worth offering even if it came too late to count. That of the very same code is best.
        fixes = (seen.fix for seen in reversed([*similar, *before, *exact]) if seen.fix)
        fix = next((fix for fix in fixes if not _is_at_fault(fix, comment)), None)
        return comment._replace(
            history=comment.history._replace(
                times_seen=len(before) + 1,
                exact_repeats=len(exact),
                previous_fix=shown_fix(fix) if fix else None,
                previous_cause=_cause(fix) if fix else None,
            )
        )

    def _alike(self, comment: Comment, text: str) -> list[Decision | FixRecord]:
        likes: dict[str, bool] = {}
        for limit in _DEPTHS:
            best = self._search(text, limit)
            likes |= {each.id: is_similar(comment, each.comment) for each in best if each.id not in likes}
            if len(best) < limit or not any(likes[each.id] for each in best[-_DEPTHS[0] :]):
                break
        return [each for each in best if likes[each.id]]

    def _recalled(self, comment: Comment) -> list[FixRecord]:
        """Read again, since one may have been erased or given a lesson."""
        if not comment.history.recalled:
            return []
        paths = {
            fix.comment.path for fix in self._log.find(comment.history.recalled) if isinstance(fix, FixRecord)
        }
        return [
            fix
            for fix in self._log.fix_records(paths=paths)
            if (fix.amends or fix.id) in comment.history.recalled
        ]


def with_recalled(
    history: RepeatFinder, comments: Sequence[Comment], candidates: Mapping[str, Sequence[FixRecord]]
) -> list[Comment]:
    """Return the comments that gain something from the fixes that Hindsight found by meaning."""
    changed = []
    for comment in comments:
        fixes = (
            fix
            for fix in candidates.get(comment.id, ())
            if not differ(signature_of(comment), signature_of(fix.comment))
        )
        if recalled := tuple(fix.amends or fix.id for fix in fixes):
            changed.append(
                history.with_history(comment._replace(history=comment.history._replace(recalled=recalled)))
            )
    return changed


def without_history(comment: Comment) -> Comment:
    return comment._replace(
        history=comment.history._replace(
            times_seen=1, exact_repeats=0, previous_fix=None, previous_cause=None
        )
    )


class FirstSeen:
    """When a review first saw each comment. Only sightings before that count as earlier times."""

    def __init__(self, target: Target, earlier: Iterable[Comment]) -> None:
        self._exists = cache(lambda path: target.repo.read(path, "new") is not None)
        self._known = {comment.id: comment for comment in earlier}
        self._by_location: dict[tuple[str, object], list[Comment]] = {}
        self._off_the_diff: dict[tuple[str, int], list[Comment]] = {}
        for old in self._known.values():
            for key in _location_keys(old):
                self._by_location.setdefault(key, []).append(old)
            if old.code and not target.diff.at(old.path):
                self._off_the_diff.setdefault((old.code, old.anchor.occurrence), []).append(old)

    def with_first_seen(self, comment: Comment) -> Comment:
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
        for key in _location_keys(new):
            yield from (
                old for old in self._by_location.get(key, ())[:_MAX_CANDIDATES] if _is_same_mistake(old, new)
            )

    def _renamed(self, new: Comment) -> Iterator[Comment]:
        """The diff shows no rename of a file that the change itself has added."""
        for old in self._off_the_diff.get((new.code, new.anchor.occurrence), ())[:_MAX_CANDIDATES]:
            if is_similar(old, new) and not self._exists(old.path) and self._exists(new.path):
                yield old._replace(anchor=old.anchor._replace(former_path=old.anchor.former_path or old.path))


def _location_keys(comment: Comment) -> Iterator[tuple[str, object]]:
    yield comment.path, comment.line
    if comment.code:
        yield comment.path, (comment.code.strip(), comment.anchor.occurrence)
        yield (
            comment.path,
            (comment.anchor.above.rpartition("\n")[2], comment.anchor.below.partition("\n")[0], None),
        )


def _is_same_mistake(old: Comment, new: Comment) -> bool:
    if same_place(old, new):
        is_another = old.anchor.occurrence != new.anchor.occurrence
    else:
        # If the old code is still nearby, it only moved, and this comment is about other code.
        is_another = bool(old.code) and old.code in f"{new.anchor.above}\n{new.anchor.below}"
    return not is_another and is_similar(old, new)


def _is_at_fault(fix: FixRecord, comment: Comment) -> bool:
    """Whether the earlier fix is the very code that is wrong now. A change of indentation does not count."""
    return bool(fix.fix) and fix.fix == comment.code.strip() != fix.replaced


def _cause(fix: FixRecord) -> str:
    cause = fix.comment.cause or fix.comment.message
    return f"{cause}\nLesson: {fix.lesson}" if fix.lesson else cause
