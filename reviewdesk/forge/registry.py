"""GitHub, put together. PyGithub is slow to import, so nothing here does until it is called."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from reviewdesk.config import Config, env
from reviewdesk.diff.pull_request import GITHUB, PullRef
from reviewdesk.diff.target import Target

if TYPE_CHECKING:
    from reviewdesk.forge.github.api import GitHubApi
    from reviewdesk.forge.interface import Forge
    from reviewdesk.sources.source import Source


def load_pull(ref: PullRef, config: Config, team: str) -> Iterator[Target]:
    from reviewdesk.forge.loading import load
    from reviewdesk.store.cache import Cache

    return load(_api(config, ref.host), Cache(config.home), ref, team)


def load_reviewed_pull(ref: PullRef, config: Config, team: str) -> Target:
    """The pull request as it was last opened here, even if it has been pushed to since."""
    from reviewdesk.forge.loading import load_reviewed
    from reviewdesk.store.cache import Cache

    return load_reviewed(_api(config, ref.host), Cache(config.home), ref, team)


def open_forge(config: Config, host: str) -> "Forge":
    from reviewdesk.forge.github.client import GitHub

    return GitHub(_api(config, host or _usual_host(config)), config.home)


def threads_source() -> "Source":
    from reviewdesk.forge.bots import ThreadsSource

    return ThreadsSource()


def check_forges(config: Config) -> str:
    """Who the user is on each configured host. A host with no token is not contacted."""
    from reviewdesk.forge.github.sites import configured_hosts, site_for

    states = []
    for host in configured_hosts(config):
        site = site_for(config, host)
        if site.token:
            login = open_forge(config, host).viewer() or "an app or an unnamed account"
            states.append(f"signed in to {host} as {login}, by {site.token_origin}")
        else:
            states.append(f"no token for {host}, so public pull requests only. {site.advice}")
    return "; ".join(states)


def _usual_host(config: Config) -> str:
    """GH_HOST, else the first with a token among this clone's host and the configured ones."""
    from reviewdesk.forge.github.links import repo_of
    from reviewdesk.forge.github.sites import configured_hosts, site_for
    from reviewdesk.review.teams import remote_team

    here = repo_of(remote_team())
    hosts = dict.fromkeys([*([here.host] if here else []), *configured_hosts(config)])
    return env("GH_HOST") or next((host for host in hosts if site_for(config, host).token), GITHUB)


def _api(config: Config, host: str) -> "GitHubApi":
    from reviewdesk.forge.github.api import GitHubApi
    from reviewdesk.forge.github.sites import site_for

    return GitHubApi(site_for(config, host))
