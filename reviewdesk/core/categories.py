"""Other tools' labels, mapped onto our closed sets."""

import re

from reviewdesk.core.comment import Category, Severity

# In a label of several words, as in "style/naming", the category that stands first here wins.
_CATEGORY_WORDS: dict[Category, str] = {
    "security": "security sec vulnerability vuln cwe owasp injection xss csrf ssrf secret credential crypto "
    "auth authentication authorization privacy insecure",
    "concurrency": "concurrency concurrent race deadlock thread threading multithreading async locking",
    "error-handling": "errorhandling exception errcheck resilience robustness",
    "validation": "validation sanitization sanitisation input",
    "performance": "performance perf efficiency optimization optimisation speed scalability",
    "tests": "test testing coverage testability",
    "docs": "doc documentation docstring comments typo spelling javadoc jsdoc",
    "naming": "naming name",
    "typing": "typing type typehint annotation typecheck",
    "bug": "bug defect correctness logic reliability crash regression leak functional functionality "
    "suspicious potentialissue possibleissue errorprone edgecase",
    "style": "style styling stylistic format formatting nit nitpick whitespace convention layout lint",
    "maintainability": "maintainability maintenance readability complexity refactor refactoring design smell "
    "duplication duplicate unused deadcode cleanup architecture bestpractice quality clarity deprecation",
}
_SEVERITY_WORDS: dict[Severity, str] = {
    "critical": "critical crit blocker fatal p0",
    "high": "high error major severe serious important blocking p1",
    "medium": "medium med moderate warning warn normal p2",
    "low": "low minor info informational information note notice hint nit nitpick trivial suggestion style "
    "convention none p3 p4",
}


def category_of(label: object) -> Category | None:
    """None for a label that says nothing about the kind of problem."""
    words = _words(label)
    return next((name for name, known in _CATEGORY_WORDS.items() if words.intersection(known.split())), None)


def category_of_rule(code: str) -> Category | None:
    """From a code such as "lint/security/noEval". Its last part is no label, as "undefined-name" shows."""
    family, last = code[:200].replace(".", "/").rpartition("/")[::2]
    if _words(last) & {"injection", "xss", "csrf", "ssrf", "insecure", "cwe"}:
        return "security"
    return category_of(last) if last in _CATEGORY_WORDS else category_of(family.removeprefix("lint"))


def severity_of(label: object) -> Severity | None:
    """None for a label that is no known severity."""
    words = _words(label)
    return next((name for name, known in _SEVERITY_WORDS.items() if words.intersection(known.split())), None)


def _words(label: object) -> set[str]:
    """A label's words and pairs of words, also in the singular, however they are cased and joined."""
    if not isinstance(label, str):
        return set()
    words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label[:500]).lower())
    words += map(str.__add__, words[:], words[1:])
    return {*words, *(word.removesuffix("s") for word in words)}
