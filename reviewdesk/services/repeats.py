"""How often a comment's problem was seen before it."""

from reviewdesk.core.comment import Comment
from reviewdesk.core.likeness import is_exact, is_similar, search_text
from reviewdesk.core.records import Decision, Experience
from reviewdesk.core.sightings import Change, Sighting, shown_fix, sightings
from reviewdesk.core.target import Target
from reviewdesk.services.ports.log import Log

CANDIDATES = 100  # Records looked at for one comment, which is also where its count stops.


class History:
    """The log's memory of the mistakes in one change."""

    def __init__(self, log: Log, target: Target) -> None:
        self._log = log
        self._change = Change(target)
        self._candidates: dict[str, list[Decision | Experience]] = {}

    def before(self, comment: Comment) -> list[Sighting]:
        """The list behind "seen N times", without the comment itself."""
        return self._change.before(comment, self.similar(comment))

    def told(self, comment: Comment) -> Comment:
        similar = self.similar(comment)
        before = self._change.before(comment, similar)
        exact = [seen for seen in before if is_exact(comment, seen.comment)]
        # A fix is worth offering even if it came too late to count. That of the very same code is best.
        fix = next((seen.fix for seen in reversed([*similar, *before, *exact]) if seen.fix), None)
        return comment._replace(
            times_seen=len(before) + 1,
            exact_repeats=len(exact),
            previous_fix=shown_fix(fix) if fix else None,
            previous_cause=_cause(fix) if fix else None,
        )

    def similar(self, comment: Comment) -> list[Sighting]:
        text = search_text(comment)
        if text not in self._candidates:
            self._candidates[text] = self._log.mistakes(text, CANDIDATES)
        found = {
            record.id: record for record in self._candidates[text] if is_similar(comment, record.comment)
        }
        if comment.recalled:
            paths = {
                fix.comment.path for fix in self._log.find(comment.recalled) if isinstance(fix, Experience)
            }
            fixes = self._log.experiences(paths=paths)
            found |= {fix.id: fix for fix in fixes if (fix.amends or fix.id) in comment.recalled}
        return sightings(found.values())


def _cause(fix: Experience) -> str:
    cause = fix.comment.cause or fix.comment.message
    return f"{cause}\nLesson: {fix.lesson}" if fix.lesson else cause
