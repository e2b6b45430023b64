"""Answers that were paid for, kept for each file so that none is paid for twice."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from hashlib import sha256
from threading import Lock

import msgspec

from reviewdesk.comments.comment import Finding
from reviewdesk.sources.model.excerpts import DiffExcerpt, MeasuredFile
from reviewdesk.sources.model.prompt import FreshnessCheck, PromptConditions
from reviewdesk.store.cache import Cache

KIND = "answer-2"  # The number is the stored format's version.


class CachedFinding(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    finding: Finding
    about: str | None = None  # The key of the change that it names, which may be another file's.
    anchor: tuple[int, int] | None = None  # Its line, in terms that outlast a rebase.


class CachedAnswer(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The answer for a run of a file's changed lines."""

    start: int
    stop: int
    conditions: PromptConditions
    claims: list[CachedFinding]


class AnswerCache:
    def __init__(self, cache: Cache, scope: Sequence[str], changes: Sequence[MeasuredFile]) -> None:
        """`scope` is what else an answer depends on: the team, the server and its models."""
        self._cache = cache
        self._scope = sha256("\0".join(scope).encode(errors="replace")).hexdigest()[:16]
        self._by_key = {change.key: change for change in changes}
        self._by_path = {change.file.path: change for change in changes}
        self._answers: dict[str, list[CachedAnswer]] = {key: [] for key in self._by_key}
        self._lock = Lock()
        self.renewed: set[str] = set()  # The keys of the changes that have had an answer since.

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
        claims = (
            claim for answers in self._answers.values() for answer in answers for claim in answer.claims
        )
        return [self._moved(claim) for claim in claims if claim.about is None or claim.about in self._by_key]

    def missing(self) -> list[DiffExcerpt]:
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
        claims: dict[DiffExcerpt, list[CachedFinding]] = {excerpt: [] for excerpt in excerpts}
        for finding in findings:
            home = _excerpt_named(finding.path, excerpts)
            change = home.change if home else self._by_path.get(finding.path)
            anchor = change.anchor(finding.side, finding.line) if change and finding.line else None
            claims[home or excerpts[0]].append(CachedFinding(finding, change.key if change else None, anchor))
        with self._lock:
            for excerpt, made in claims.items():
                self.renewed.add(excerpt.change.key)
                answers = self._answers[excerpt.change.key]
                answers.append(CachedAnswer(excerpt.span.start, excerpt.span.stop, conditions, made))
                self._cache.put(KIND, self._scope + excerpt.change.key, msgspec.json.encode(answers).decode())

    def _moved(self, claim: CachedFinding) -> Finding:
        finding = claim.finding
        if not (claim.about and claim.anchor and finding.line):
            return finding
        shift = self._by_key[claim.about].number(finding.side, claim.anchor) - finding.line
        return finding._replace(
            line=finding.line + shift, end_line=finding.end_line and finding.end_line + shift
        )


def _excerpt_named(path: str, excerpts: Sequence[DiffExcerpt]) -> DiffExcerpt | None:
    """Models add and drop leading folders."""
    alike = (it for it in excerpts if path.endswith(f"/{it.path}") or it.path.endswith(f"/{path}"))
    return next((it for it in excerpts if it.path == path), None) or next(alike, None)
