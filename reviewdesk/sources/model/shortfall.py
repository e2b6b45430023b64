"""What was left unreviewed, and why: one problem for each cause, however many parts it struck."""

from collections.abc import Iterable, Iterator

from reviewdesk.comments.traits import MODEL
from reviewdesk.diff.hunks import FileDiff
from reviewdesk.events import Problem, Skipped
from reviewdesk.limits import MB, MODEL_FILE_BYTES, MODEL_FILE_LINES
from reviewdesk.sources.model.plan import Job
from reviewdesk.text import counted, one_line

OVER_BUDGET = "over budget"
_NAMED = 3


class Shortfall:
    def __init__(self) -> None:
        self._causes: dict[str, dict[str, int]] = {}  # For each, the unreviewed lines of each file.
        self._skipped: dict[str, None] = {}

    def failed(self, job: Job, cause: str) -> None:
        lines = self._causes.setdefault(cause, {})
        for excerpt in job.part.excerpts:
            lines[excerpt.path] = lines.get(excerpt.path, 0) + len(excerpt.span)

    def over_budget(self, jobs: Iterable[Job], limit: str) -> None:
        for job in jobs:
            self._skip(job, f"The review stopped at {limit}. Run it again to go on, or raise the limit.")

    def too_long(self, job: Job) -> None:
        self._skip(
            job,
            f"Even a single line does not fit a request to {job.lane.model} ({job.ceiling:,} tokens). "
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
            names = one_line(", ".join(list(lines)[:_NAMED]))
            more = f" and {counted(len(lines) - _NAMED, 'more file')}" if len(lines) > _NAMED else ""
            yield Problem(
                MODEL, f"{cause} Not reviewed: {counted(sum(lines.values()), 'line')} in {names}{more}."
            )

    def _skip(self, job: Job, cause: str) -> None:
        self.failed(job, cause)
        self._skipped.update(dict.fromkeys(excerpt.path for excerpt in job.part.excerpts))
