"""How often a comment's problem was seen before it, and what fixed it then."""

from collections.abc import Mapping, Sequence
from functools import cache

from reviewdesk.comments.comment import Comment
from reviewdesk.comments.likeness import differ, gist, is_exact, is_similar, search_texts
from reviewdesk.comments.records import Decision, Experience
from reviewdesk.insights.sightings import Sighting, ThisChange, shown_fix, sightings
from reviewdesk.store.log.log import Log

# Candidates come best first, so more are read only while the last few still hold a like one.
_DEPTHS = (10, 30, 100)


class History:
    """The log's memory of the mistakes in one change."""

    def __init__(self, log: Log, change: ThisChange) -> None:
        self._log = log
        self._change = change
        self._search = cache(log.mistakes)
        self._sightings: dict[frozenset[str], list[Sighting]] = {}

    def similar(self, comment: Comment) -> list[Sighting]:
        records = [record for text in search_texts(comment) for record in self._alike(comment, text)]
        found = {record.id: record for record in (*records, *self._recalled(comment))}
        if (key := frozenset(found)) not in self._sightings:
            self._sightings[key] = sightings(found.values())
        return self._sightings[key]

    def before(self, comment: Comment) -> list[Sighting]:
        return self._change.before(comment, self.similar(comment))

    def told(self, comment: Comment) -> Comment:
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

    def _alike(self, comment: Comment, text: str) -> list[Decision | Experience]:
        likes: dict[str, bool] = {}
        for limit in _DEPTHS:
            best = self._search(text, limit)
            likes |= {each.id: is_similar(comment, each.comment) for each in best if each.id not in likes}
            if len(best) < limit or not any(likes[each.id] for each in best[-_DEPTHS[0] :]):
                break
        return [each for each in best if likes[each.id]]

    def _recalled(self, comment: Comment) -> list[Experience]:
        """Read again, since one may have been erased or given a lesson."""
        if not comment.history.recalled:
            return []
        paths = {
            fix.comment.path
            for fix in self._log.find(comment.history.recalled)
            if isinstance(fix, Experience)
        }
        return [
            fix
            for fix in self._log.experiences(paths=paths)
            if (fix.amends or fix.id) in comment.history.recalled
        ]


def with_recalled(
    history: History, comments: Sequence[Comment], candidates: Mapping[str, Sequence[Experience]]
) -> list[Comment]:
    """Return the comments that gain something from the fixes that Hindsight found by meaning."""
    changed = []
    for comment in comments:
        fixes = (
            fix for fix in candidates.get(comment.id, ()) if not differ(gist(comment), gist(fix.comment))
        )
        if recalled := tuple(fix.amends or fix.id for fix in fixes):
            changed.append(
                history.told(comment._replace(history=comment.history._replace(recalled=recalled)))
            )
    return changed


def without_history(comment: Comment) -> Comment:
    return comment._replace(
        history=comment.history._replace(
            times_seen=1, exact_repeats=0, previous_fix=None, previous_cause=None
        )
    )


def _is_at_fault(fix: Experience, comment: Comment) -> bool:
    """The line that is wrong now is no fix for itself. One that was only indented anew may be."""
    return bool(fix.fix) and fix.fix == comment.code.strip() != fix.replaced


def _cause(fix: Experience) -> str:
    cause = fix.comment.cause or fix.comment.message
    return f"{cause}\nLesson: {fix.lesson}" if fix.lesson else cause
