"""When one comment may stand for another on the same code: to hold it, merge with it or not post it."""

from reviewdesk.comments.comment import ADVICE, DEFECTS, Comment, at_least
from reviewdesk.comments.likeness import gist
from reviewdesk.comments.records import Subject
from reviewdesk.comments.wording import same_problem, share_telling_words, similarity
from reviewdesk.rules.cues import reads_as

_DOUBTFUL = 0.2  # Nearly every rewording shares this much, and so does one other problem in ten.


def rewords(earlier: Comment | Subject, later: Comment) -> bool:
    """Whether the later comment says the same, and nothing worse."""
    if earlier.source == later.source and len({earlier.rule_code, later.rule_code} - {None}) > 1:
        return False
    if not same_problem(earlier.message, later.message, code := shared_code(earlier, later)):
        return False
    # "Command injection: the name reaches open()" has most of its words in common with a path traversal.
    classics = gist(earlier).classic, gist(later).classic
    if None not in classics:
        return classics[0] == classics[1] and covers(earlier, later)
    if later.is_serious and not share_telling_words(earlier.message, later.message, code):
        return False
    return covers(earlier, later)


def resembles(earlier: Subject, later: Comment) -> bool:
    """Whether it may be a rewording. That is enough for a remark, and never for hiding it."""
    return similarity(earlier.message, later.message) >= _DOUBTFUL


def covers(earlier: Comment | Subject, later: Comment) -> bool:
    """Whether a verdict on the earlier comment says anything about one of the later's kind and severity."""
    if later.traits.finds_secrets or is_graver(earlier, later):
        return False
    if earlier.category in ADVICE and later.category in DEFECTS:
        return False
    # Labels drift, and some sources give none.
    was, now = reads_as(earlier.category, earlier.message), reads_as(later.category, later.message)
    return was == "security" if now == "security" else not (was in ADVICE and now in DEFECTS)


def is_graver(earlier: Comment | Subject, later: Comment) -> bool:
    """Whether the later comment is serious in a way that the earlier one was not."""
    if later.category == "security" and earlier.category != "security":
        return True
    return at_least(later.severity, "high") and not at_least(earlier.severity, later.severity)


def shared_code(one: Comment | Subject, other: Comment | Subject) -> str:
    """Of two ranges that start or overlap on one line, the shorter has what both comments name."""
    return min(one.code, other.code, key=len)
