"""Comments that only look fixed, because their file is stashed or half saved."""

from collections.abc import Collection, Sequence
from functools import cache

from reviewdesk.comments.comment import Comment
from reviewdesk.diff.target import Target
from reviewdesk.errors import Unavailable
from reviewdesk.git.stash import stashed_paths
from reviewdesk.insights.fix_detection import is_newer
from reviewdesk.text import without_spacing

_SYNTAX_ERROR = "invalid-syntax"  # Ruff's code. It reports nothing else on such a file.


def out_of_sight(
    target: Target, current: Sequence[Comment], known: Collection[str], gone: Sequence[Comment]
) -> set[str]:
    """The ids of those among `gone`. `known` has the ids from before this run."""
    stashed = stashed_paths(target.root, {each.path for each in gone}) if gone and target.root else set()
    errors = {each.path: each for each in current if each.rule_code == _SYNTAX_ERROR}

    @cache
    def squeezed(path: str) -> str | None:
        text = target.repo.read(path, "new")
        return text and without_spacing(text)

    @cache
    def is_broken(path: str) -> bool:
        from reviewdesk.review.syntax_check import breaks_syntax

        before, after = (target.repo.read(path, side) or "" for side in ("old", "new"))
        try:
            return not after or breaks_syntax(path, before, after)
        except Unavailable:
            return False

    def is_cut_off(comment: Comment) -> bool:
        # Parsers stumble on some valid code, so the code below the comment must be missing too.
        last_below = without_spacing(comment.anchor.below.rstrip().rpartition("\n")[2])
        text = squeezed(comment.path)
        return text is not None and last_below not in text and is_broken(comment.path)

    return {
        each.id
        for each in gone
        if each.path in stashed
        or (each.path in errors and is_newer(errors[each.path], each, known))
        or is_cut_off(each)
    }
