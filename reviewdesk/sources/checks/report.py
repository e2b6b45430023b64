"""From how a check ended to its findings."""

import signal
from collections.abc import Sequence
from typing import NamedTuple

from reviewdesk.comments.comment import Finding
from reviewdesk.sources.checks.errors import read_failures
from reviewdesk.sources.checks.failure import Failure
from reviewdesk.sources.checks.output import steady
from reviewdesk.sources.checks.places import Places, Spot

MOST = 200  # Errors from one command. Past the first few, most are consequences.
_LOOKED_AT = 5000
_TAIL_LINES = 12
_LONGEST = 600


class Reported(NamedTuple):
    finding: Finding
    excerpt: str  # The output that it came from, for a model to explain.


def placed_errors(command: str, output: str, places: Places, root: str) -> list[Reported]:
    """Errors in the user's code first. One more than `MOST` says that there were more."""
    reports: dict[Finding, str] = {}
    for failure in read_failures(output)[:_LOOKED_AT]:
        spot = places.deepest(failure)
        if spot or not (failure.doubtful or failure.warning):
            reports.setdefault(_finding(command, failure, spot, root), failure.excerpt)
        if len(reports) > MOST:
            break
    ordered = sorted(reports, key=lambda finding: not finding.path)
    return [Reported(finding, steady(reports[finding], root)) for finding in ordered]


def whole_failure(command: str, ending: str, output: str, root: str) -> Reported:
    """For a failure that names no line: how the command ended, and its last words."""
    lines = [line.rstrip()[:200] for line in output[-20000:].split("\n") if line.strip()]
    message = f"`{command}` {ending}.\n{_tail(lines, _TAIL_LINES, root)}".strip()
    finding = Finding("", message, severity="high", author=command)
    return Reported(finding, _tail(lines, 3 * _TAIL_LINES, root))


def ending_of(status: int) -> str:
    number = -status if status < 0 else status - 128  # A shell adds 128 to the signal that ended its child.
    if number in list(signal.Signals):
        return f"was ended by {signal.Signals(number).name}"
    return f"failed with exit code {status}"


def _finding(command: str, failure: Failure, spot: Spot | None, root: str) -> Finding:
    message = steady(failure.text, root)[:_LONGEST].strip() or "The check failed here."
    return Finding(
        spot.path if spot else "",
        message if spot else f"`{command}` failed outside this repository's code: {message}",
        line=spot.line if spot else None,
        # A linter's remark may be about anything, and a wrong category would cast wrong votes.
        category=None if failure.warning else "bug",
        severity="medium" if failure.warning else "high",
        author=command,
        rule_code=failure.kind,
    )


def _tail(lines: Sequence[str], count: int, root: str) -> str:
    return steady("\n".join(lines[-count:]), root)
