"""Running a built-in analyzer as a source. It comments on added lines, and is imported when it has a file."""

import time
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Iterator
from importlib import import_module
from typing import NamedTuple

from reviewdesk.background import in_thread
from reviewdesk.comments.comment import Finding
from reviewdesk.comments.traits import traits_of
from reviewdesk.diff.file_types import language_of
from reviewdesk.diff.hunks import FileDiff
from reviewdesk.diff.skips import exempt_by_base
from reviewdesk.diff.target import Target
from reviewdesk.errors import Unavailable
from reviewdesk.events import Found, Problem, SourceEvent
from reviewdesk.sources.source import SourceContext

_BATCH_SECONDS = 0.2
# The gate judges each repeat of a rule before they fold into one comment, so each takes memory.
REPEATS_IN_A_FILE, _REPEATS_IN_ALL = 50, 500
_INTERPRETERS = {
    "sh": "Shell",
    "bash": "Shell",
    "python": "Python",
    "python3": "Python",
    "node": "JavaScript",
}


AnalyzerResult = Finding | Problem
# A check's results, a few files at a time. It can be stopped between two steps.
Steps = Iterator[Iterable[AnalyzerResult]]


class Analyzer(NamedTuple):
    name: str
    check: str  # "module:function" in this package. It takes files and the target, and returns `Steps`.
    languages: tuple[str, ...] = ()  # With none it reads every file, also those that the base exempts.

    async def review(self, context: SourceContext) -> AsyncIterator[SourceEvent]:
        batches = self._batches(context.target)
        while (results := await in_thread(lambda: next(batches, None))) is not None:
            if findings := [result for result in results if isinstance(result, Finding)]:
                yield Found(findings)
            for result in results:
                if isinstance(result, Problem):
                    yield result

    def _batches(self, target: Target) -> Iterator[list[AnalyzerResult]]:
        files = [file for file in target.diff.files if file.added or file.unshown]
        if self.languages:
            is_exempt = exempt_by_base(target)
            files = [file for file in files if language_in(file) in self.languages and not file.is_link]
            files = [file for file in files if file.hunks and not is_exempt(file)]
        if not files:
            return
        module, _, function = self.check.partition(":")
        steps: Steps = getattr(import_module(f"{__package__}.{module}"), function)(files, target)
        repeats = _Repeats()
        batch: list[AnalyzerResult] = []
        due, is_first = time.monotonic() + _BATCH_SECONDS, True
        try:
            for step in steps:
                batch += step if traits_of(self.name).finds_secrets else repeats.capped(step)
                if time.monotonic() >= due or (batch and is_first):  # The first comment does not wait.
                    is_first = is_first and not batch
                    yield batch
                    batch, due = [], time.monotonic() + _BATCH_SECONDS
        except Unavailable:
            yield batch  # What was found before the failure still counts.
            raise
        yield batch


class _Repeats:
    def __init__(self) -> None:
        self._room = _REPEATS_IN_ALL
        self._seen: Counter[tuple[str, str | None]] = Counter()

    def capped(self, step: Iterable[AnalyzerResult]) -> Iterator[AnalyzerResult]:
        """Each rule's first finding in a file, and its repeats while there is room."""
        return (result for result in step if isinstance(result, Problem) or self._admits(result))

    def _admits(self, finding: Finding) -> bool:
        self._seen[finding.path, finding.rule_code] += 1
        count = self._seen[finding.path, finding.rule_code]
        if count == 1:
            return True
        if count > REPEATS_IN_A_FILE or not self._room:
            return False
        self._room -= 1
        return True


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
