"""The state of a commit's checks, in a few words."""

from reviewdesk.adapters.github.api import Api
from reviewdesk.adapters.github.shapes import CheckRuns, CommitStatuses
from reviewdesk.core.pull import RepoRef
from reviewdesk.core.secrets import mask

UNKNOWN = [("", "unknown")]  # Stands for a list that could not be read.

_WORDS = {
    "unknown": "unknown",
    None: "running",
    "pending": "running",
    "success": "passing",
    "neutral": "passing",
    "skipped": "skipped",
    "stale": "skipped",
}


def check_runs(api: Api, repo: RepoRef, commit: str) -> list[tuple[str, str | None]]:
    pages = api.pages(CheckRuns, f"/repos/{repo}/commits/{commit}/check-runs")
    return [(run.name, run.conclusion) for page in pages for run in page.check_runs]


def statuses(api: Api, repo: RepoRef, commit: str) -> list[tuple[str, str | None]]:
    """What CI services report that do not use check runs."""
    pages = api.pages(CommitStatuses, f"/repos/{repo}/commits/{commit}/status")
    return [(status.context, status.state) for page in pages for status in page.statuses]


def in_words(outcomes: list[tuple[str, str | None]]) -> str | None:
    names: dict[str, list[str]] = {"failing": [], "running": [], "passing": [], "skipped": [], "unknown": []}
    for name, outcome in outcomes:
        names[_WORDS.get(outcome, "failing")].append(name)
    unread = names.pop("unknown")
    parts = [f"{len(found)} {word}" for word, found in names.items() if found]
    if failing := names["failing"]:
        parts[0] += f" ({mask(', '.join(failing[:3]))}{', …' if failing[3:] else ''})"
    if unread:
        parts.append("others unknown" if parts else "unknown")
    return ", ".join(parts) or None
