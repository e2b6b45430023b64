"""Answers that were paid for, kept for each file so that none is paid for twice."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from hashlib import sha256
from threading import Lock

import msgspec
from msgspec import field

from reviewdesk.comments.comment import Category, Finding, Severity
from reviewdesk.diff.hunks import Side
from reviewdesk.sources.model.excerpts import DiffExcerpt, MeasuredFile
from reviewdesk.sources.model.prompt import FreshnessCheck, PromptConditions
from reviewdesk.store.cache import Cache

KIND = "answer-3"  # The number is the stored format's version.


class _Stored(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Each field states its stored key, so renaming or reordering fields leaves the format as it is."""


class CachedFinding(_Stored, frozen=True):
    """The fields of a `Finding` that a model fills, and where it points."""

    path: str = field(name="path")
    message: str = field(name="message")
    line: int | None = field(name="line")
    end_line: int | None = field(name="end_line")
    side: Side = field(name="side")
    quote: str | None = field(name="quote")
    category: Category | None = field(name="category")
    severity: Severity = field(name="severity")
    suggestion: str | None = field(name="suggestion")
    author: str | None = field(name="author")
    change_key: str | None = field(name="change")  # Of the file that it names, which may be another one.
    anchor: tuple[int, int] | None = field(name="anchor")  # Its line, from `MeasuredFile.anchor`.

    @classmethod
    def of(cls, finding: Finding, change: MeasuredFile | None) -> "CachedFinding":
        return cls(
            path=finding.path,
            message=finding.message,
            line=finding.line,
            end_line=finding.end_line,
            side=finding.side,
            quote=finding.quote,
            category=finding.category,
            severity=finding.severity,
            suggestion=finding.suggestion,
            author=finding.author,
            change_key=change.key if change else None,
            anchor=change.anchor(finding.side, finding.line) if change and finding.line else None,
        )

    def finding(self, change: MeasuredFile | None) -> Finding:
        """On the lines where its code is now: a rebase may have moved it."""
        shift = (
            change.number(self.side, self.anchor) - self.line if change and self.anchor and self.line else 0
        )
        return Finding(
            path=self.path,
            message=self.message,
            line=self.line and self.line + shift,
            end_line=self.end_line and self.end_line + shift,
            side=self.side,
            quote=self.quote,
            category=self.category,
            severity=self.severity,
            suggestion=self.suggestion,
            author=self.author,
        )


class CachedAnswer(_Stored, frozen=True):
    """The answer for a run of a file's changed lines."""

    start: int = field(name="start")
    stop: int = field(name="stop")
    conditions: PromptConditions = field(name="conditions")
    findings: list[CachedFinding] = field(name="findings")


class AnswerCache:
    def __init__(self, cache: Cache, scope: Sequence[str], changes: Sequence[MeasuredFile]) -> None:
        """`scope` is what else an answer depends on: the team, the server and its models."""
        self._cache = cache
        self._scope = sha256("\0".join(scope).encode(errors="replace")).hexdigest()[:16]
        self._by_key = {change.key: change for change in changes}
        self._by_path = {change.file.path: change for change in changes}
        self._answers: dict[str, list[CachedAnswer]] = {key: [] for key in self._by_key}
        self._lock = Lock()
        self.renewed: set[str] = set()  # The keys of the changes that `keep` has stored an answer for.

    def load(self, only: Collection[str] | None = None) -> None:
        """`only` names the changes, by their keys, whose earlier answers may be used."""
        decoder = msgspec.json.Decoder(list[CachedAnswer])
        for key in self._answers if only is None else self._answers.keys() & only:
            with suppress(msgspec.DecodeError):  # Damaged, or with a field that we do not know: ask again.
                self._answers[key] = decoder.decode(self._cache.get(KIND, self._scope + key) or "[]")

    @property
    def all_conditions(self) -> set[PromptConditions]:
        return {answer.conditions for answers in self._answers.values() for answer in answers}

    def drop_stale(self, check: FreshnessCheck) -> None:
        for key, answers in self._answers.items():
            path = self._by_key[key].file.path
            answers[:] = [answer for answer in answers if check.passes(answer.conditions, path)]

    def findings(self) -> list[Finding]:
        return [
            cached.finding(self._by_key.get(cached.change_key or ""))
            for answers in self._answers.values()
            for answer in answers
            for cached in answer.findings
            if cached.change_key is None or cached.change_key in self._by_key
        ]

    def missing(self) -> list[DiffExcerpt]:
        """The changed lines that have no answer yet."""
        gaps = []
        for key, change in self._by_key.items():
            done = sorted((answer.start, answer.stop) for answer in self._answers[key])
            reached = 0
            for start, stop in [*done, (len(change.changed), 0)]:
                if start > reached:
                    gaps.append(DiffExcerpt.covering(change, range(reached, start)))
                reached = max(reached, stop)
        return gaps

    def keep(
        self, excerpts: Sequence[DiffExcerpt], findings: Sequence[Finding], conditions: PromptConditions
    ) -> None:
        """The findings must be masked."""
        by_excerpt: dict[DiffExcerpt, list[CachedFinding]] = {excerpt: [] for excerpt in excerpts}
        for finding in findings:
            named = _excerpt_named(finding.path, excerpts)
            change = named.change if named else self._by_path.get(finding.path)
            by_excerpt[named or excerpts[0]].append(CachedFinding.of(finding, change))
        with self._lock:
            for excerpt, cached in by_excerpt.items():
                self.renewed.add(excerpt.change.key)
                answers = self._answers[excerpt.change.key]
                answers.append(CachedAnswer(excerpt.span.start, excerpt.span.stop, conditions, cached))
                self._cache.put(KIND, self._scope + excerpt.change.key, msgspec.json.encode(answers).decode())


def _excerpt_named(path: str, excerpts: Sequence[DiffExcerpt]) -> DiffExcerpt | None:
    """Models add and drop leading folders."""
    alike = (it for it in excerpts if path.endswith(f"/{it.path}") or it.path.endswith(f"/{path}"))
    return next((it for it in excerpts if it.path == path), None) or next(alike, None)
