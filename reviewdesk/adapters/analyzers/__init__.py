"""The built-in analyzers. Each comments on added lines only, and is imported once it has a file to read."""

from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from importlib import import_module
from typing import NamedTuple, Protocol

from reviewdesk.background import in_thread
from reviewdesk.core.comment import SECRETS, Finding
from reviewdesk.core.diff import FileDiff
from reviewdesk.core.events import Found, Problem, SourceEvent
from reviewdesk.core.languages import language_of
from reviewdesk.core.limits import MB
from reviewdesk.core.skips import skip_reason
from reviewdesk.core.target import Target

# Large enough that starting a program is a small part of a batch, and small enough to keep memory flat.
_BATCH_FILES = 100
_BATCH_BYTES = MB // 2
# The gate judges each repeat of a rule before they fold into one comment, so each takes memory.
_REPEATS_IN_A_FILE, _REPEATS_IN_ALL = 50, 500
_INTERPRETERS = {
    "sh": "Shell",
    "bash": "Shell",
    "python": "Python",
    "python3": "Python",
    "node": "JavaScript",
}


class Assignment(Protocol):
    """The part of a source's assignment that these sources need."""

    @property
    def target(self) -> Target: ...


class Analyzer(NamedTuple):
    name: str
    check: str  # "module:function" in this package. It takes files and the target, and yields its results.
    wants: Callable[[FileDiff, Target], bool]

    async def review(self, assignment: Assignment) -> AsyncIterator[SourceEvent]:
        batches = self._batches(assignment.target)
        repeats: Counter[tuple[str, str | None]] = Counter()
        room = _REPEATS_IN_ALL

        def is_kept(finding: Finding) -> bool:
            nonlocal room
            repeats[finding.path, finding.rule_code] += 1
            if self.name == SECRETS or (number := repeats[finding.path, finding.rule_code]) == 1:
                return True
            room -= number <= _REPEATS_IN_A_FILE
            return room >= 0 and number <= _REPEATS_IN_A_FILE

        while (results := await in_thread(self._check_next, batches, assignment.target)) is not None:
            if findings := [result for result in results if isinstance(result, Finding) and is_kept(result)]:
                yield Found(findings)
            for result in results:
                if isinstance(result, Problem):
                    yield result

    def _check_next(
        self, batches: Iterator[list[FileDiff]], target: Target
    ) -> list[Finding | Problem] | None:
        if (batch := next(batches, None)) is None:
            return None
        module, _, function = self.check.partition(":")
        return list(getattr(import_module(f"{__name__}.{module}"), function)(batch, target))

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
    line = hunk.buffer[hunk.start + 1 : hunk.start + 100].partition(b"\n")[0].decode(errors="replace")
    words = line.replace("/", " ").split() if line.startswith("#!") else ()
    return next((_INTERPRETERS[word] for word in words if word in _INTERPRETERS), None)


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
