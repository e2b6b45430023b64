"""Findings, and the comments that they become."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

from reviewdesk.diff.hunks import Side

Defect = Literal["security", "bug", "validation", "error-handling", "concurrency"]
Advice = Literal["performance", "tests", "docs", "naming", "typing", "style", "maintainability"]
Category = Literal[Defect, Advice]
Severity = Literal["critical", "high", "medium", "low"]
State = Literal["open", "accepted", "rejected", "held"]

DEFECTS: tuple[Category, ...] = get_args(Defect)
ADVICE: tuple[Category, ...] = get_args(Advice)
CATEGORIES: tuple[Category, ...] = get_args(Category)
SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # Most severe first.
STATES: tuple[State, ...] = get_args(State)

# The sources that the pipeline treats in a way of their own. Any other name is just a name.
MODEL = "model"
SECRETS = "secrets"
CHECK = "check"
FINDINGS = "findings"
THREAD = "thread"
OWN = "own"

PARTIAL = "…"  # Starts a symbol that was read from hunks alone, which may not show every definition.


class Finding(NamedTuple):
    """A source's raw claim about some code."""

    path: str  # Empty for a claim about the whole review.
    message: str
    line: int | None = None
    end_line: int | None = None
    side: Side = "new"
    quote: str | None = None
    category: Category | None = None
    severity: Severity = "medium"
    suggestion: str | None = None
    author: str | None = None  # Who speaks, if not just the source: a model's, tool's or bot's name.
    rule_code: str | None = None  # An analyzer's own name for the problem, such as "F401".
    cause: str | None = None  # Why a check failed, in a model's words.
    thread: str | None = None  # The pull request thread that it came from.
    written: str | None = None  # Which writing of a findings file it was read from.
    fingerprint: str | None = None  # 16 bits of a detected secret's hash.


class Comment(NamedTuple):
    """A finding pinned to a line, a range, a file or the whole review. Its texts are masked.

    Its fields are grouped by the step that fills them in, in the order of the steps.
    """

    # What the source said, and where it stands (comments/pin.py).
    id: str
    source: str
    path: str  # Empty for the whole review. It may name a file that the diff does not touch.
    message: str
    line: int | None = None  # None for the file. A check's line may lie outside the hunks.
    end_line: int | None = None  # Set only for a range.
    side: Side = "new"
    code: str = ""  # The lines that it is about, as reviewed.
    above: str = ""  # A few lines on each side, by which a later review finds the edit that was made.
    below: str = ""
    occurrence: int = 0  # How many times that code stands earlier in the file's diff.
    version: str | None = None  # The version of the file that it is anchored to.
    start: int = 0  # Where its code starts among that version's lines.
    symbol: str | None = None  # The definitions around it, such as "Cart.total". Empty at the top level.
    body: str = ""  # A digest of its function when it was raised.
    copies: int = 1  # How many times that code stands in the symbol.
    neighbours: str = ""  # A digest that tells those copies apart.
    secret: str | None = None  # 16 bits of the hash of a secret in its code. They are never posted.
    former_id: str | None = None  # The id that it has by its text alone, as in records without a symbol.
    category: Category | None = None
    severity: Severity = "medium"
    suggestion: str | None = None
    author: str | None = None
    rule_code: str | None = None
    cause: str | None = None
    thread: str | None = None
    claim: str | None = None  # For a findings file's comment, the finding as it stood in that file.
    basis: str | None = None  # For a check, the digest of the diff that it failed on.
    unplaced: bool = False  # Its quoted code is nowhere in the file's diff.

    # What became of its code in later runs.
    changed: bool = False  # Its lines were edited. `code` is what they were, `line` what replaced them.
    stirred: bool = False  # The code around it has changed since it was raised.
    withdrawn: bool = False  # The model read that change, and did not raise it again.
    edited: bool = False  # The reader has rewritten it.

    # For an own comment (review/writing.py).
    change: tuple[int, ...] = ()  # Hashes of the nearest changed lines, by which its change is recognised.
    change_path: str = ""  # The file of those lines.
    on_change: bool = False  # Whether it stands on added or removed lines, not on their context.
    posted_in: str | None = None  # The review that has posted it.

    # Its age (insights/ages.py).
    first_seen: float = 0.0  # In this review, in seconds since the epoch. Only what came before counts.
    former_path: str | None = None  # Where it was first seen, if its file has been renamed since.

    # Its history in the log (insights/repeats.py).
    times_seen: int = 1
    exact_repeats: int = 0  # How many of the earlier times had this file, code and problem.
    recalled: tuple[str, ...] = ()  # The experiences that Hindsight found to mean the same.
    previous_cause: str | None = None
    previous_fix: str | None = None

    # The gate's judgement, made again whenever the log changes (rules/gate.py).
    state: State = "open"
    held_because: str | None = None
    held_by: str | None = None  # The id of the rule that holds it.
    remark: str | None = None  # Such as a teammate's rejection of a defect that stays open.

    # Whom it stands for when it is shown (rules/twins.py). A decision keeps its siblings.
    siblings: tuple[str, ...] = ()  # The ids of its twins, and of the same analyzer rule's other comments.
    sibling_lines: tuple[int, ...] = ()
    twins: tuple[str, ...] = ()  # Other sources that said the same.

    @property
    def last_line(self) -> int | None:
        return self.end_line or self.line

    @property
    def ids(self) -> tuple[str, ...]:
        """Under which decisions and posted marks may name it."""
        return (self.id, self.former_id) if self.former_id and self.former_id != self.id else (self.id,)

    @property
    def is_serious(self) -> bool:
        return self.category == "security" or at_least(self.severity, "high") or self.source == SECRETS

    @property
    def is_vital(self) -> bool:
        """Whether it is too important to be held on general grounds."""
        return self.category == "security" or self.severity == "critical"

    @property
    def replacement(self) -> str | None:
        """The suggestion as it would stand in the file."""
        if self.suggestion is None or self.source in (OWN, THREAD):
            return self.suggestion
        return _indented_like(self.code, self.suggestion)

    @property
    def where(self) -> str:
        if self.line is None:
            return self.path or "the whole review"
        return f"{self.path}:{self.line}" + (f"-{self.end_line}" if self.end_line else "")


def at_least(severity: Severity, floor: Severity) -> bool:
    return SEVERITIES.index(severity) <= SEVERITIES.index(floor)


def _indented_like(code: str, suggestion: str) -> str:
    """Models and tools often drop the indentation, from the first line or from all."""
    indent = code[: len(code) - len(code.lstrip(" \t"))]
    if not suggestion or suggestion[0].isspace() or suggestion.split() == code.split():
        return suggestion
    first, *rest = suggestion.split("\n")
    later = [line for line in rest if line.strip()]
    opens_block = first.rstrip().endswith((":", "{", "(", "["))
    kept = later and all(line.startswith(indent) for line in later)
    if kept and (not opens_block or later[0][len(indent)].isspace()):
        return indent + suggestion
    return "\n".join(indent + line if line.strip() else line for line in (first, *rest))


def in_reading_order(comments: Iterable[Comment]) -> list[Comment]:
    return sorted(comments, key=lambda comment: (comment.path, comment.line or 0, comment.id))
