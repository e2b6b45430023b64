"""What kind of comment a text reads like. Labels drift, so the gate checks before it trusts one.

The cues are the plain vocabulary of code review. Nothing here is trained.
"""

import re
from collections import Counter
from functools import cache, lru_cache

from reviewdesk.core.comment import DEFECTS, Category

_OPENING = 1000  # A comment names its problem before it goes on to the fix.
_LEAD = 2  # How far another kind must be ahead to overrule a label.

# For each kind: cues that are enough alone, and cues that count half. A cue matches the start of a word,
# unless it ends in a dot; a hyphen stands for a space.
_CUES: dict[Category, tuple[str, str]] = {
    "security": (
        "inject vulnerab xss csrf ssrf attack exploit malicious traversal unauthori insecure security untrusted",
        "sanitiz sanitis credential password secret privilege sensitive bypass unsafe expos escap",
    ),
    "bug": (
        """crash panic segfault segmentation nullpointer npe. null-pointer nil-pointer dereferenc out-of-bounds
        out-of-range off-by-one overflow underflow infinite-loop infinite-recursion use-after-free double-free
        dangling uninitiali undefined-behavio division-by-zero divide-by-zero corrupt data-loss incorrectly
        logic-error logical-error logic-flaw bug. runtime-error compilation-error compile-error syntax-error
        compilation-fail typeerror keyerror indexerror attributeerror nameerror referenceerror will-fail
        will-throw will-raise regression""",
        """incorrect wrong fail break broken null. nil. undefined leak unexpected unintended unintentional never.
        invalid mismatch stale lost. lose. overwrit truncat bounds inverted always. behavio runtime
        will-cause may-cause result-in results-in resulting-in causing even-if even-when edge-case""",
    ),
    "validation": (
        "unvalidated not-validated without-validat without-checking",
        "validat unchecked empty negative",
    ),
    "error-handling": (
        "unhandled uncaught swallow silently not-handled",
        "exception throw error-handling ignored timeout hang. hangs.",
    ),
    "concurrency": (
        "race. races. deadlock thread-safe thread-unsafe",
        "concurren atomic mutex synchroniz synchronis lock.",
    ),
    "performance": (
        "performance inefficien efficien overhead quadratic expensive",
        "slow faster optimiz optimis allocat cach latency repeatedly costly",
    ),
    "tests": ("test-coverage untested unit-test", "tests. test-case coverage mock"),
    "docs": ("docstring documentation javadoc jsdoc readme undocumented", "comment typo spelling grammar"),
    "naming": ("renam naming more-descriptive", "name. named. names."),
    "typing": ("type-hint type-annotation", "annotat type-safety"),
    "style": ("indentation whitespace code-style", "formatting style convention idiomatic lint"),
    "maintainability": (
        "maintainab readab refactor dead-code magic-number code-duplication",
        """duplicat redundan unused simplif extract hardcod hard-cod clarity clearer cleaner confus maintenance
        consistency reus unnecessar""",
    ),
}


@lru_cache(maxsize=4096)
def reads_as(label: Category | None, text: str) -> Category | None:
    """The label, unless the text plainly speaks of another kind. A defect's label is always believed."""
    if label in DEFECTS:
        return label
    scores = _scores(text)
    as_defect = sum(scores[kind] for kind in DEFECTS)
    as_labelled = scores[label] if label else 0
    if as_defect >= _LEAD and as_defect > scores.total() - as_defect:
        return max(DEFECTS, key=scores.__getitem__)
    likeliest = max((kind for kind in _CUES if kind not in DEFECTS), key=scores.__getitem__)
    return likeliest if scores[likeliest] >= _LEAD and not as_labelled else label


def _scores(text: str) -> Counter[Category]:
    plain = " " + " ".join(re.findall("[a-z]+", text[:_OPENING].lower())) + " "
    scores: Counter[Category] = Counter()
    for cue, kind, weight in _weighted_cues():
        if cue in plain:
            scores[kind] += weight
    return scores


@cache
def _weighted_cues() -> list[tuple[str, Category, int]]:
    return [
        (" " + cue.replace("-", " ").replace(".", " "), kind, weight)
        for kind, groups in _CUES.items()
        for weight, cues in zip((2, 1), groups, strict=True)
        for cue in cues.split()
    ]
