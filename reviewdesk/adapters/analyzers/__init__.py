"""The built-in analyzers. Each comments on added lines only, and is imported once it has a file to read."""

from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, Protocol

from reviewdesk.background import in_thread
from reviewdesk.core.comment import SECRETS, Finding
from reviewdesk.core.diff import FileDiff
from reviewdesk.core.events import Found, Problem, SourceEvent
from reviewdesk.core.languages import language_of
from reviewdesk.core.limits import ANALYZED_BYTES
from reviewdesk.core.skips import skip_reason
from reviewdesk.core.target import Target

if TYPE_CHECKING:
    Check = Callable[[Sequence[FileDiff], Target], Iterable[Finding | Problem]]

# Large enough that starting a program is a small part of a batch, and small enough to keep memory flat.
_BATCH_FILES = 100
_BATCH_BYTES = ANALYZED_BYTES // 4


class Assignment(Protocol):
    @property
    def target(self) -> Target: ...


class Analyzer(NamedTuple):
    name: str
    check: str  # "module:function" in this package.
    wants: Callable[[FileDiff, Target], bool]

    async def review(self, assignment: Assignment) -> AsyncIterator[SourceEvent]:
        batches = self._batches(assignment.target)
        while events := await in_thread(self._next_events, batches, assignment.target):
            for event in events:
                yield event

    def _next_events(self, batches: Iterator[list[FileDiff]], target: Target) -> list[SourceEvent]:
        """Work on until there is something to say, so that a clean diff never wakes the desk."""
        module, _, function = self.check.partition(":")
        for batch in batches:
            check: Check = getattr(import_module(f"{__name__}.{module}"), function)
            if results := list(check(batch, target)):
                findings = [result for result in results if isinstance(result, Finding)]
                problems = [result for result in results if isinstance(result, Problem)]
                return [Found(findings), *problems] if findings else [*problems]
        return []

    def _batches(self, target: Target) -> Iterator[list[FileDiff]]:
        batch: list[FileDiff] = []
        size = 0
        for file in target.diff.files:
            if file.added and self.wants(file, target):
                batch.append(file)
                size += sum(hunk.stop - hunk.start for hunk in file.hunks)
                if len(batch) == _BATCH_FILES or size >= _BATCH_BYTES:
                    yield batch
                    batch, size = [], 0
        if batch:
            yield batch


def _any_file(file: FileDiff, target: Target) -> bool:
    return True


def _written_in(*languages: str) -> Callable[[FileDiff, Target], bool]:
    def wants(file: FileDiff, target: Target) -> bool:
        language = language_in(file)
        return language in languages and not file.is_link and not skip_reason(file, target.policy)

    return wants


def language_in(file: FileDiff) -> str | None:
    """By the file's name or, for a script without an ending, by a first line that the diff shows."""
    if language := language_of(file.path):
        return language.name
    if not file.hunks or file.hunks[0].new_start != 1:
        return None
    hunk = file.hunks[0]
    sign, *words = hunk.buffer[hunk.start : hunk.start + 100].partition(b"\n")[0].replace(
        b"/", b" "
    ).split() or [b""]
    if sign in (b"+#!", b"#!"):
        return next((_INTERPRETERS[word] for word in words if word in _INTERPRETERS), None)
    return None


_INTERPRETERS = {
    b"sh": "Shell",
    b"bash": "Shell",
    b"python": "Python",
    b"python3": "Python",
    b"node": "JavaScript",
}

# The first three read skipped files too: nobody else will look there.
ANALYZERS = (
    Analyzer(SECRETS, "secrets:check", _any_file),
    Analyzer("conflicts", "markers:check_conflicts", _any_file),
    Analyzer("unicode", "markers:check_direction", _any_file),
    Analyzer("ruff", "ruff:check", _written_in("Python")),
    Analyzer(
        "ast-grep",
        "ast_grep:check",
        _written_in("JavaScript", "TypeScript", "Go", "Java", "Rust", "C", "Shell"),
    ),
)
