"""GitHub's links and hosts. The client is imported late, because PyGithub is slow to import."""

from reviewdesk.config import Config, env
from reviewdesk.diff.pull_request import PullRef, RepoRef
from reviewdesk.forge.github.sites import PUBLIC_HOST, TRAITS, configured_hosts, site_for
from reviewdesk.forge.interface import Forge, ForgePlugin
from reviewdesk.forge.registry import NUMBER, REPO, SITE, host_in, match_link, origin_of

_PULL_URL = rf"{SITE}/(?:(?:api/v3/)?repos/|raw/)?{REPO}/pulls?/{NUMBER}(?:\.diff|\.patch)?(?:[/?#].*)?"
_ALIASES = ("www.github.com", "api.github.com", "ssh.github.com", "patch-diff.githubusercontent.com")


class GitHubPlugin:
    traits = TRAITS
    public_host = PUBLIC_HOST

    def serves(self, host: str) -> bool:
        return True  # An Enterprise Server can have any name.

    def real_host(self, host: str) -> str:
        # A name such as "github-work" or "github.com-work" is an alias in the user's SSH settings.
        is_alias = host in _ALIASES or "." not in host or match_link(r"github\.com[-_]\w+", host)
        return PUBLIC_HOST if is_alias else host

    def parse_pull_url(self, url: str) -> PullRef | None:
        if (link := match_link(_PULL_URL, url)) and (link["scheme"] or "." in link["host"].strip(".")):
            return PullRef(_web_host(host_in(link)), link["owner"], link["name"], int(link["number"]))
        return None

    def parse_repo_url(self, url: str) -> RepoRef | None:
        if (link := match_link(rf"{SITE}/{REPO}", url)) and (link["scheme"] or "." in link["host"]):
            return RepoRef(_web_host(host_in(link)), link["owner"], link["name"])
        return None

    def pull_url(self, ref: PullRef, comment: int = 0) -> str:
        fragment = f"#discussion_r{comment}" if comment else ""
        return f"{origin_of(ref.host)}/{ref.repo}/pull/{ref.number}{fragment}"

    def default_host(self, config: Config, clone_host: str | None) -> str:
        """GH_HOST, else the first with a token among the clone's host and the configured ones."""
        hosts = dict.fromkeys(filter(None, (clone_host, *configured_hosts(config))))
        return env("GH_HOST") or next((host for host in hosts if site_for(config, host).token), PUBLIC_HOST)

    def connect(self, config: Config, host: str) -> Forge:
        from reviewdesk.forge.github.client import GitHub

        return GitHub(site_for(config, host), config.home)

    def check(self, config: Config) -> str:
        """A host with no token is not contacted."""
        states = []
        for host in configured_hosts(config):
            site = site_for(config, host)
            if site.token:
                login = self.connect(config, host).viewer() or "an app or an unnamed account"
                states.append(f"signed in to {host} as {login}, by {site.token_origin}")
            else:
                states.append(f"no token for {host}, so public pull requests only. {site.advice}")
        return "; ".join(states)


def _web_host(host: str) -> str:
    return PUBLIC_HOST if host in _ALIASES else host


PLUGIN: ForgePlugin = GitHubPlugin()
