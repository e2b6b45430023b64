"""Where a pull request is in the API, and its own record."""

from reviewdesk.diff.pull_request import PullRef
from reviewdesk.forge.github.api import GitHubApi
from reviewdesk.forge.github.refusals import Refused, cannot_open
from reviewdesk.forge.github.shapes import PullJson


def pull_path(ref: PullRef) -> str:
    return f"/repos/{ref.repo}/pulls/{ref.number}"


def read_pull(api: GitHubApi, ref: PullRef) -> PullJson:
    try:
        return api.get(PullJson, pull_path(ref))
    except Refused as refusal:
        raise cannot_open(str(ref), refusal) from None
