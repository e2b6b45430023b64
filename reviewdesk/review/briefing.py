"""What the log adds to a prompt."""

from reviewdesk.comments.comment import DEFECTS
from reviewdesk.diff.target import Target
from reviewdesk.insights.weak_spots import weak_spots
from reviewdesk.review.judging import rules_for
from reviewdesk.rules.prompt_memory import PromptMemory
from reviewdesk.store.log.log import Log

_LATEST_ACCEPTS = 2000  # Enough to know which files have defects, however long the log is.


def briefing_from(log: Log, target: Target, *, routing: bool) -> PromptMemory:
    """All but the notes, which may come from afar."""
    paths = {file.path for file in target.diff.files if routing}
    accepted = (made.comment for made in log.standing(paths=paths, verdict="accept", latest=_LATEST_ACCEPTS))
    return PromptMemory(
        rules=tuple(rules_for(log, target)),
        weak_spots=weak_spots(log, target),
        defect_paths=frozenset(subject.path for subject in accepted if subject.category in DEFECTS),
    )
