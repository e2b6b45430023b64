"""Other tools' findings, from files."""

from collections.abc import AsyncIterator, Sequence

from reviewdesk.adapters.analyzers import Assignment
from reviewdesk.adapters.findings.formats import read_findings
from reviewdesk.adapters.findings.placing import placed
from reviewdesk.adapters.findings.reported import Reported
from reviewdesk.background import in_thread
from reviewdesk.core.errors import BadInput
from reviewdesk.core.events import Found, SourceEvent
from reviewdesk.core.limits import FINDINGS_BYTES, MB

_BATCH = 2000


class FindingsFiles:
    name = "findings"

    def __init__(self, paths: Sequence[str]) -> None:
        self._reported = [reported for path in paths for reported in _read(path)]

    async def review(self, assignment: Assignment) -> AsyncIterator[SourceEvent]:
        findings = await in_thread(placed, self._reported, assignment.target)
        for start in range(0, len(findings), _BATCH):
            yield Found(findings[start : start + _BATCH])


def _read(path: str) -> list[Reported]:
    try:
        with open(path, "rb") as file:
            data = file.read(FINDINGS_BYTES + 1)
    except OSError as error:
        raise BadInput(f"Cannot read findings from {path}: {error.strerror}. Check the path.") from error
    if len(data) > FINDINGS_BYTES:
        raise BadInput(
            f"{path} is over the limit of {FINDINGS_BYTES // MB} MB for findings. Run its tool on less code."
        )
    try:
        return read_findings(data)
    except MemoryError as error:
        raise BadInput(f"{path} does not fit in memory. Run its tool on less code.") from error
    except BadInput as error:
        raise BadInput(
            f"Cannot read findings from {path}: {error}. Correct the file and try again."
        ) from error
