"""The ways that people name a pull request or a repository."""

import re
from collections.abc import Callable

from reviewdesk.diff.pull_request import GITHUB, PullRef, RepoRef
from reviewdesk.errors import BadInput

_REPO = r"(?P<owner>\w[\w.-]*)/(?P<name>(?!\.\.?(?![\w.-]))[\w.-]+?)(?:\.git)?"
_SITE = r"(?:(?P<scheme>https?)://(?:[^/?#\\]*@)?)?(?P<host>(?:[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?)"
_NUMBER = r"(?P<number>\d{1,10})"
_LINK = rf"{_SITE}/(?:(?:api/v3/)?repos/|raw/)?{_REPO}/pulls?/{_NUMBER}(?:\.diff|\.patch)?(?:[/?#].*)?"
_SHORT = rf"(?:{_REPO})?#{_NUMBER}"
_GITHUB_ALIASES = ("www.github.com", "api.github.com", "ssh.github.com", "patch-diff.githubusercontent.com")
_THIS_MACHINE = r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?"


def pull_ref(spec: str, team: Callable[[], str]) -> PullRef | None:
    """The pull request that a target names, if it names one. `team` gives the clone's host/owner/name."""
    if "#" not in spec and "://" not in spec and "/pull" not in spec:
        return None
    spec = spec.strip().strip("<>'\"")
    if (link := _match(_LINK, spec)) and (link["scheme"] or "." in link["host"].strip(".")):
        return PullRef(_host(link), link["owner"], link["name"], int(link["number"]))
    if short := _match(_SHORT, spec):
        repo = _beside(team(), short["owner"], short["name"]) if short["owner"] else repo_of(team())
        if repo is None:
            raise BadInput(
                f"No remote here says whose {spec} that is. Write owner/repo{spec}, or paste its link."
            )
        return PullRef(*repo, int(short["number"]))
    if _match(r"https?://.*", spec):
        raise BadInput(
            "That link is not a pull request's. Those look like https://github.com/owner/repo/pull/12."
        )
    return None


def repo_ref(spec: str, team: Callable[[], str]) -> RepoRef:
    spec = spec.strip().rstrip("/")
    if short := _match(_REPO, spec):
        return _beside(team(), short["owner"], short["name"])
    if (link := _match(rf"{_SITE}/{_REPO}", spec)) and (link["scheme"] or "." in link["host"]):
        return RepoRef(_host(link), link["owner"], link["name"])
    raise BadInput(f"'{spec}' is not a repository. Write OWNER/REPO, or paste its link.")


def repo_of(team: str) -> RepoRef | None:
    """The repository behind a team that is named after its remote."""
    if not (named := _match(rf"(?P<host>\w[\w.-]*)/{_REPO}", team)):
        return None
    host = named["host"]
    # A name such as "github-work" or "github.com-work" is an alias in the user's SSH settings.
    is_github = host in _GITHUB_ALIASES or "." not in host or _match(r"github\.com[-_]\w+", host)
    return RepoRef(GITHUB if is_github else host, named["owner"], named["name"])


def _beside(team: str, owner: str, name: str) -> RepoRef:
    """Inside a clone, its owner's other repositories are on the clone's host."""
    here = repo_of(team)
    return RepoRef(here.host if here and here.owner.lower() == owner.lower() else GITHUB, owner, name)


def _host(link: re.Match[str]) -> str:
    host = link["host"].lower().removesuffix(":443")
    if (link["scheme"] or "").lower() == "http" and _match(_THIS_MACHINE, host):
        return f"http://{host}"
    return GITHUB if host in _GITHUB_ALIASES else host


def _match(pattern: str, text: str) -> re.Match[str] | None:
    return re.fullmatch(pattern, text, re.ASCII | re.IGNORECASE)
