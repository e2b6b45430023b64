"""Other tools' findings, from files."""

import os
from collections.abc import AsyncIterator, Sequence

from reviewdesk.background import in_thread
from reviewdesk.comments.traits import FINDINGS
from reviewdesk.encoding import decode
from reviewdesk.errors import BadInput
from reviewdesk.events import Found, Problem, SourceEvent
from reviewdesk.limits import FINDINGS_BYTES, MB
from reviewdesk.sources.analyzers.source import Assignment
from reviewdesk.sources.findings.formats import read_findings
from reviewdesk.sources.findings.placing import placed
from reviewdesk.sources.findings.reported import Reported

_BATCH = 2000


class FindingsFiles:
    name = FINDINGS

    def __init__(self, paths: Sequence[str]) -> None:
        self._files = {path: _read(path) for path in paths}

    async def review(self, assignment: Assignment) -> AsyncIterator[SourceEvent]:
        for path, (written, reported) in self._files.items():
            if os.path.isfile(path) and _writing(os.stat(path)) != written:  # Its tool has run again.
                written, reported = self._files[path] = await in_thread(_read, path)
            for problem in (it for it in reported if isinstance(it, Problem)):
                text = f"{path} may lack findings: {problem.text}. Run the tool again."
                yield problem._replace(text=text)
            results = [it for it in reported if isinstance(it, Reported)]
            findings = await in_thread(placed, results, assignment.target)
            for start in range(0, len(findings), _BATCH):
                yield Found(
                    [finding._replace(written=written) for finding in findings[start : start + _BATCH]]
                )


def _writing(status: os.stat_result) -> str:
    return f"{status.st_ino} {status.st_mtime_ns} {status.st_size}"


def _read(path: str) -> tuple[str, list[Reported | Problem]]:
    try:
        with open(path, "rb") as file:
            data, written = file.read(FINDINGS_BYTES + 1), _writing(os.fstat(file.fileno()))
    except OSError as error:
        raise BadInput(f"Cannot read findings from {path}: {error.strerror}. Check the path.") from error
    if len(data) > FINDINGS_BYTES:
        raise BadInput(
            f"{path} is over the limit of {FINDINGS_BYTES // MB} MB for findings. Run its tool on less code."
        )
    try:
        text = decode(data)
        reported = read_findings(text)
    except MemoryError as error:
        raise BadInput(f"{path} does not fit in memory. Run its tool on less code.") from error
    except BadInput as error:
        raise BadInput(
            f"Cannot read findings from {path}: {error}. Correct the file, or ask its tool for SARIF."
        ) from error
    if not reported and _is_named_as_a_document(path) and "{" not in text and "<" not in text:
        raise BadInput(f"The report in {path} is empty, so its tool did not finish. Run the tool again.")
    return written, reported


def _is_named_as_a_document(path: str) -> bool:
    """A clean run still writes a document in SARIF and Checkstyle. In other formats it may write nothing."""
    names = (os.path.basename(it).lower() for it in (path, os.path.realpath(path)))
    return any("sarif" in name or name.endswith(".xml") for name in names)
