"""What a comment is about, more finely than its category. Rules store these names, so they never change.

A model names the topic itself. For other sources it comes from the usual vocabulary of code review.
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

_MAX_CHARACTERS = 600  # A comment names its problem before it goes on to the fix.
_DOC = r"(?:doc ?strings?|doc comments?|[jt]sdoc|(?:java|go|k|rust)doc|documentation|docs|comments?)"
_NULL = r"(?:null|nil|none|nullptr|undefined)"
_IDENTIFIER = r"(?:variable|function|method|parameter|class|field|constant|identifier)"
_UNCLEAR = "misleading|confusing|unclear|ambiguous|vague|generic|inconsistent"
_GAP = r"(?: \S+){0,4}? "  # A few words.


class Topic(NamedTuple):
    label: str  # Completes "comments about ...".
    example: str
    pattern: str  # Alternatives that match from the start of a word, in lower case.
    hint: str = ""  # Words that other comments use in passing. They count only in the first sentence.
    is_defect: bool = False  # Its comments speak of failures. Those on the other topics give advice.


FALSE_STATEMENTS = "wrong-docs"
TOPICS = {
    FALSE_STATEMENTS: Topic(
        "false statements in comments or docs",
        "The comment says seconds, but the value is milliseconds",
        rf"(?:{_DOC}|readme){_GAP}(?:says|states|claims|mentions|describes|refers|contradicts|no longer"
        r"|does(?: not|n't) (?:match|reflect)|(?:is|are) (?:now )?"
        r"(?:wrong|incorrect|inaccurate|outdated|out of date|stale|misleading))"
        rf"|(?:wrong|incorrect|inaccurate|outdated|stale|misleading) {_DOC}",
        is_defect=True,
    ),
    "missing-docs": Topic(
        "missing doc comments",
        "Add a doc comment to this function",
        r"(?:add|adding|missing|lacks?|lacking|needs?|without|no|write|have|use|include|provide)"
        rf"(?: an?| some| any)?(?: (?!the |an? )[\w-]+){{0,2}} {_DOC}\b|undocumented"
        rf"|{_DOC} (?:is|are) missing|(?:not|be) documented|document(?:ing)? (?:this|the|what|why|how)",
    ),
    "naming": Topic(
        "names",
        "Give this variable a more descriptive name",
        r"misnamed|naming convention|(?:consider|suggest|recommend(?:ed)?(?: to)?|please|be) renam|^renam"
        rf"|(?:descriptive|meaningful|clearer|better|{_UNCLEAR})(?: \w+)? (?:nam(?:es?|ing)|variables?)\b"
        rf"|name{_GAP}(?:(?:is|are) (?:\w+ )?(?:{_UNCLEAR}|misspel)|suggests|implies"
        r"|(?:has|contains) a (?:typo|spelling)|does(?: not|n't) (?:reflect|describe|convey|follow))"
        rf"|(?:typo|spelling \w+) in(?: the)? {_IDENTIFIER}",
        hint=r"naming|rename\b",
    ),
    "wording": Topic(
        "typos and wording",
        "Typo: recieve",
        r"typo|spelling|misspel|grammar|grammatical|wording|rephras|reword|punctuation|capitali[sz]ation",
    ),
    "null-checks": Topic(
        "null checks",
        "Check that this is not null before using it",
        rf"{_NULL}(?:/\w+)?[ -]?(?:check|guard|pointer|reference|deref|safety)|npe\b"
        rf"|(?:check|guard)\w* (?:for|against) {_NULL}\b|nullpointer|nullreference|non-null assert"
        rf"|(?:check|verify|guard)\w* (?:that|if|whether){_GAP}is (?:not |non-)?{_NULL}\b",
        hint=rf"(?:(?:may|might|can|could) (?:be|return)|potentially|possibly|if{_GAP}is) {_NULL}\b"
        r"|optional chaining",
        is_defect=True,
    ),
    "hard-coded": Topic(
        "hard-coded values",
        "Move this magic number to a constant",
        r"hard[ -]?cod|magic (?:number|string|value|constant)|named constant",
        hint=r"configurable|(?:as|to|into) (?:an? )?(?:\w+ )?constants?\b",
    ),
    "error-handling": Topic(
        "error handling",
        "Handle the error that this call may return",
        r"(?:error|exception)[ -]handling|unhandled|uncaught|swallow|try[ /-](?:catch|except)|bare except"
        r"|(?:catch|except) (?:block|clause)"
        r"|(?:handl|ignor|discard|propagat)\w* (?:\w+ ){0,2}(?:error|exception)"
        r"|(?:error|exception)s? (?:\w+ ){0,3}(?:ignored|discarded|not handled|not checked)",
        is_defect=True,
    ),
    "validation": Topic(
        "checks of input",
        "Validate this argument",
        r"(?:input|missing|no|add|without|lacks?) validat|(?:un|not )validated"
        r"|(?:bounds?|range|sanity|length) check",
        hint=r"validat(?:e|ing|ion)\b",
        is_defect=True,
    ),
    "types": Topic(
        "types and casts",
        "Add a type annotation",
        r"type[ -](?:hint|annotation|safe|assertion|cast|definition)|return type|(?:unsafe|unchecked) cast"
        r"|any type|as any\b",
    ),
    "dead-code": Topic(
        "unused code",
        "Remove this unused import",
        r"unused|dead code|unreachable|commented[ -]out|(?:never|no longer|not) (?:used|called|referenced)",
    ),
    "duplication": Topic(
        "duplicated code",
        "Extract this repeated block into a function",
        r"duplication|duplicated|duplicates? (?:code|logic|the)|repeated (?:code|logic|block)"
        r"|copy[ -]past|dry\b",
    ),
    "complexity": Topic(
        "long or complex code",
        "This function is too long",
        r"too (?:long|complex|many)|(?:deep|deeply) nest|nesting|(?:cyclomatic|cognitive) complexity"
        r"|early return",
        hint=r"simplif",
    ),
    "formatting": Topic(
        "formatting",
        "Fix the indentation",
        r"indentation|whitespace|(?:blank|empty) line|line (?:too long|length)"
        r"|trailing (?:comma|space|newline)|semicolon|import order|code formatting",
    ),
    "logging": Topic(
        "logging and debug output",
        "Use the logger instead of print",
        r"log (?:level|message|statement)|console\.log|(?:debug|print) (?:statement|output|log)",
        hint=r"logging|logger",
    ),
    "missing-tests": Topic(
        "missing tests",
        "Add a test for this branch",
        r"(?:add|adding|missing|lacks?|needs?|no) (?:\w+ ){0,2}tests?\b|test coverage|untested|not tested",
    ),
    "todos": Topic("TODO comments", "Resolve this TODO", r"todo\b|fixme\b"),
    "deprecated": Topic("deprecated APIs", "This function is deprecated", r"deprecated|obsolete"),
    "resource-leaks": Topic(
        "leaked resources",
        "This file is never closed",
        r"(?:memory|resource|connection|goroutine|descriptor|handle) leak"
        r"|(?:never|not) (?:closed|freed|released)",
        is_defect=True,
    ),
}


def known_topic(name: object) -> str | None:
    """A topic as a model or a findings file names it, or None if it is not in the list."""
    plain = "-".join(re.findall("[a-z]+", name[:100].lower())) if isinstance(name, str) else ""
    return plain if plain in TOPICS else None


@lru_cache(maxsize=8192)
def topic_of(message: str) -> str | None:
    """The topic that the words name first."""
    text = " ".join(message[:_MAX_CHARACTERS].lower().replace("`", "").replace("*", "").split())
    first, _, rest = text.partition(". ")
    found = _pattern(hints=True).search(first) or (_pattern(hints=False).search(text) if rest else None)
    return list(TOPICS)[found.lastindex - 1] if found and found.lastindex else None


@cache
def _pattern(*, hints: bool) -> re.Pattern[str]:
    """It has a group for each topic."""
    groups = (f"{it.pattern}|{it.hint}" if hints and it.hint else it.pattern for it in TOPICS.values())
    return re.compile(rf"\b(?=[a-z])(?:({')|('.join(groups)}))")
