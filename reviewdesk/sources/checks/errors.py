"""Reading a failed command's output: what went wrong, and where."""

from bisect import bisect

from reviewdesk.sources.checks import diagnostics, python, stacks
from reviewdesk.sources.checks.failure import Failure

_WIDEST = 1000
# A stack's lines also look like "file:line: message", so the particular readers go first.
_READERS = (
    python.pytest_reports,
    python.tracebacks,
    stacks.exceptions,
    stacks.go_panics,
    stacks.rust_panics,
    stacks.sanitizer_reports,
    stacks.tap_failures,
    diagnostics.arrows,
    diagnostics.plain,
)


def read_failures(output: str) -> list[Failure]:
    """Take text without escape sequences. Warnings count only where no error explains the failure."""
    lines = [line[:_WIDEST].rstrip() for line in output.split("\n")]
    unread = lines.copy()
    failures: list[Failure] = []
    for reader in _READERS:
        found = list(reader(unread))
        for failure in found:
            unread[failure.lines.start : failure.lines.stop] = [""] * len(failure.lines)
        failures += found
    if all(failure.warning or failure.doubtful for failure in failures):
        chosen = [*failures, *python.pytest_summary(unread)]
    else:
        chosen = [failure for failure in failures if failure.doubtful or not failure.warning]
    chosen.sort(key=lambda failure: failure.lines.start)
    verdicts = [index for index, line in enumerate(lines) if line.startswith("FAIL\t")]

    def in_package(failure: Failure) -> Failure:
        """`go test` gives a file's bare name, and names its package only after that package's output."""
        if (at := bisect(verdicts, failure.lines.start)) == len(verdicts):
            return failure
        package = lines[verdicts[at]].split()[1]
        return failure._replace(frames=[frame._replace(within=package) for frame in failure.frames])

    return [in_package(failure).quoting(lines) for failure in chosen]
