"""What one review may spend before the user is asked, and what it left unreviewed."""

from collections.abc import Iterable, Iterator

from reviewdesk.comments.traits import MODEL
from reviewdesk.config import ModelSettings
from reviewdesk.diff.hunks import FileDiff
from reviewdesk.events import Problem, Skipped
from reviewdesk.limits import MB, MODEL_FILE_BYTES, MODEL_FILE_LINES
from reviewdesk.sources.model.planner import PlannedRequest
from reviewdesk.text import counted, one_line

OVER_BUDGET = "over budget"
_FILES_NAMED = 3


class SpendingBudget:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self.requests = 0
        self.dollars = 0.0  # A request under way counts with the most that it can cost.
        self.may_exceed: bool | None = None  # The user's answer, once they have been asked.

    @property
    def requests_left(self) -> int | None:
        return None if self.may_exceed else max(0, self._settings.request_limit - self.requests)

    def spend(self, requests: int, dollars: float) -> None:
        self.requests += requests
        self.dollars += dollars

    def refund(self, requests: int, dollars: float) -> None:
        self.spend(-requests, -dollars)

    def exceeded_limit(self, requests: int, dollars: float) -> str | None:
        """The limit that this further spending would exceed, in words for the user."""
        if self.may_exceed:
            return None
        if self.requests + requests > self._settings.request_limit:
            return f"the limit of {counted(self._settings.request_limit, 'request')} (model.request_limit)"
        if self.dollars + dollars > self._settings.spending_limit:
            return f"the spending limit of {_money(self._settings.spending_limit)} (model.spending_limit)"
        return None

    def warning(self, requests: int, dollars: float) -> str | None:
        if limit := self.exceeded_limit(requests, dollars):
            price = f" and up to {_money(self.dollars + dollars)}" if dollars else ""
            return f"This review needs {counted(self.requests + requests, 'request')}{price}, past {limit}."
        return None


def _money(dollars: float) -> str:
    return f"${dollars:.4f}" if 0 < dollars < 0.01 else f"${dollars:,.2f}"


class Unreviewed:
    """Reports one problem for each cause, however many requests it affected."""

    def __init__(self) -> None:
        self._causes: dict[str, dict[str, int]] = {}  # For each, the unreviewed lines of each file.
        self._skipped: dict[str, None] = {}

    def failed(self, job: PlannedRequest, cause: str) -> None:
        lines = self._causes.setdefault(cause, {})
        for excerpt in job.batch.excerpts:
            lines[excerpt.path] = lines.get(excerpt.path, 0) + len(excerpt.span)

    def over_budget(self, jobs: Iterable[PlannedRequest], limit: str) -> None:
        for job in jobs:
            self._skip(job, f"The review stopped at {limit}. Run it again to go on, or raise the limit.")

    def too_long(self, job: PlannedRequest) -> None:
        self._skip(
            job,
            f"Even a single line does not fit a request to {job.limiter.model} ({job.max_tokens:,} tokens). "
            "Give the model a larger context, or ignore the file in .reviewdesk.toml.",
        )

    def too_large(self, file: FileDiff) -> None:
        cause = (
            f"A model reads no file whose change is over {MODEL_FILE_LINES:,} lines or "
            f"{MODEL_FILE_BYTES // MB} MB. Review less at a time, or ignore the file in .reviewdesk.toml."
        )
        self._causes.setdefault(cause, {})[file.path] = file.added + file.removed
        self._skipped[file.path] = None

    def events(self) -> Iterator[Skipped | Problem]:
        for path in self._skipped:
            yield Skipped(path, OVER_BUDGET)
        for cause, lines in self._causes.items():
            names = one_line(", ".join(list(lines)[:_FILES_NAMED]))
            more = (
                f" and {counted(len(lines) - _FILES_NAMED, 'more file')}" if len(lines) > _FILES_NAMED else ""
            )
            yield Problem(
                MODEL, f"{cause} Not reviewed: {counted(sum(lines.values()), 'line')} in {names}{more}."
            )

    def _skip(self, job: PlannedRequest, cause: str) -> None:
        self.failed(job, cause)
        self._skipped.update(dict.fromkeys(excerpt.path for excerpt in job.batch.excerpts))
