"""The state of a commit's checks, in a few words."""

from typing import NamedTuple

from reviewdesk.diff.pull_request import RepoRef
from reviewdesk.forge.github.api import GitHubApi
from reviewdesk.forge.github.shapes import CheckRuns, CommitStatuses
from reviewdesk.secrets import mask


class Outcome(NamedTuple):
    check: str
    state: str | None


UNKNOWN = [Outcome("", "unknown")]  # Stands for a list that could not be read.

_WORDS = {
    "unknown": "unknown",
    None: "running",
    "pending": "running",
    "success": "passing",
    "neutral": "passing",
    "skipped": "skipped",
    "stale": "skipped",
}


def check_runs(api: GitHubApi, repo: RepoRef, commit: str) -> list[Outcome]:
    pages = api.pages(CheckRuns, f"/repos/{repo}/commits/{commit}/check-runs")
    return [Outcome(run.name, run.conclusion) for page in pages for run in page.check_runs]


def statuses(api: GitHubApi, repo: RepoRef, commit: str) -> list[Outcome]:
    """What CI services report that do not use check runs."""
    pages = api.pages(CommitStatuses, f"/repos/{repo}/commits/{commit}/status")
    return [Outcome(status.context, status.state) for page in pages for status in page.statuses]


def in_words(outcomes: list[Outcome]) -> str | None:
    names: dict[str, list[str]] = {"failing": [], "running": [], "passing": [], "skipped": [], "unknown": []}
    for check, state in outcomes:
        names[_WORDS.get(state, "failing")].append(check)
    unread = names.pop("unknown")
    parts = [f"{len(found)} {word}" for word, found in names.items() if found]
    if failing := names["failing"]:
        parts[0] += f" ({mask(', '.join(failing[:3]))}{', …' if failing[3:] else ''})"
    if unread:
        parts.append("others unknown" if parts else "unknown")
    return ", ".join(parts) or None
