"""The list of forges, and finding the right one for a link, a short name or a host.

This runs before the first frame, so a forge is imported only once a target looks like a pull request.
"""

from __future__ import annotations

import re
from importlib import import_module
from typing import TYPE_CHECKING

from reviewdesk.diff.pull_request import PullRef, RepoRef
from reviewdesk.errors import BadInput

if TYPE_CHECKING:
    from collections.abc import Callable

    from reviewdesk.config import Config
    from reviewdesk.forge.interface import Forge, ForgePlugin

# Each is a folder here, with a `PLUGIN` in its plugin.py. The last is the default, and serves any host.
FORGES = ("github",)

# Parts of patterns, which the plugins share.
REPO = r"(?P<owner>\w[\w.-]*)/(?P<name>(?!\.\.?(?![\w.-]))[\w.-]+?)(?:\.git)?"
SITE = r"(?:(?P<scheme>https?)://(?:[^/?#\\]*@)?)?(?P<host>(?:[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?)"
NUMBER = r"(?P<number>\d{1,10})"
_LOOPBACK = r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?"


def open_forge(config: Config, ref: RepoRef | PullRef | str) -> Forge:
    host = ref if isinstance(ref, str) else ref.host
    return _plugin_for(host).connect(config, host)


def forge_name(host: str) -> str:
    return _plugin_for(host).traits.name


def default_host(config: Config, clone_team: str) -> str:
    """The host to use when no pull request names one."""
    clone = _clone_repo(clone_team)
    return _plugin_for(clone.host if clone else "").default_host(config, clone.host if clone else None)


def check_forges(config: Config) -> str:
    return "; ".join(filter(None, (plugin.check(config) for plugin in _plugins())))


def pull_url(ref: PullRef, comment: int = 0) -> str:
    return _plugin_for(ref.host).pull_url(ref, comment)


def pull_ref(spec: str, clone_team: Callable[[], str]) -> PullRef | None:
    """The pull request that a target names, if any. `clone_team` gives the clone's host/owner/name."""
    if "#" not in spec and "://" not in spec and "/pull" not in spec:
        return None
    spec = spec.strip().strip("<>'\"")
    for plugin in _plugins():
        if ref := plugin.parse_pull_url(spec):
            return ref
    if short := match_link(rf"(?:{REPO})?#{NUMBER}", spec):
        team = clone_team()
        repo = _named_repo(short["owner"], short["name"], team) if short["owner"] else _clone_repo(team)
        if repo is None:
            raise BadInput(
                f"No remote here says whose {spec} that is. Write owner/repo{spec}, or paste its link."
            )
        return repo.pull(int(short["number"]))
    if match_link(r"https?://.*", spec):
        examples = (it.pull_url(PullRef(it.public_host, "owner", "repo", 12)) for it in _plugins())
        raise BadInput(f"That link is not a pull request's. Those look like {' or '.join(examples)}.")
    return None


def repo_ref(spec: str, clone_team: Callable[[], str]) -> RepoRef:
    spec = spec.strip().rstrip("/")
    if short := match_link(REPO, spec):
        return _named_repo(short["owner"], short["name"], clone_team())
    for plugin in _plugins():
        if repo := plugin.parse_repo_url(spec):
            return repo
    raise BadInput(f"'{spec}' is not a repository. Write OWNER/REPO, or paste its link.")


def match_link(pattern: str, text: str) -> re.Match[str] | None:
    return re.fullmatch(pattern, text, re.ASCII | re.IGNORECASE)


def host_in(link: re.Match[str]) -> str:
    """The host that `SITE` matched. Only a link to this machine keeps "http://": others use TLS."""
    host = link["host"].lower().removesuffix(":443")
    is_plain = (link["scheme"] or "").lower() == "http" and match_link(_LOOPBACK, host)
    return f"http://{host}" if is_plain else host


def origin_of(host: str) -> str:
    return host if "://" in host else f"https://{host}"


def _plugins() -> list[ForgePlugin]:
    return [import_module(f"reviewdesk.forge.{name}.plugin").PLUGIN for name in FORGES]


def _plugin_for(host: str) -> ForgePlugin:
    return next(plugin for plugin in _plugins() if plugin.serves(host))


def _clone_repo(team: str) -> RepoRef | None:
    """The repository behind a team that is named after its remote."""
    if not (named := match_link(rf"(?P<host>\w[\w.-]*)/{REPO}", team)):
        return None
    return RepoRef(_plugin_for(named["host"]).real_host(named["host"]), named["owner"], named["name"])


def _named_repo(owner: str, name: str, clone_team: str) -> RepoRef:
    """Inside a clone, its owner's other repositories are on the clone's host."""
    clone = _clone_repo(clone_team)
    is_sibling = clone and clone.owner.lower() == owner.lower()
    return RepoRef(clone.host if clone and is_sibling else _plugins()[-1].public_host, owner, name)
