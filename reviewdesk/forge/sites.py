"""A forge's API address and its token, and the hosts of forges that are configured by variables."""

import re
from abc import ABC, abstractmethod
from typing import NamedTuple

from reviewdesk.config import Config, env
from reviewdesk.diff.pull_request import GITHUB, ForgeKind, RepoRef
from reviewdesk.errors import BadInput
from reviewdesk.forge.interface import Forge
from reviewdesk.forge.links import LOOPBACK, PATH, SITE, host_in, match_link, origin_of


class ForgeSite(NamedTuple):
    host: str
    api: str
    advice: str  # How to give it a token.
    token: str = ""
    token_origin: str = ""
    forge: ForgeKind = GITHUB

    def __repr__(self) -> str:
        return f"Site({self.api})"


def checked_token(token: str, origin: str) -> str:
    # The HTTP library would refuse such a header with an error that quotes it.
    if not re.fullmatch(r"[!-~]+", token):
        raise BadInput(f"The token from {origin} holds a space or an odd character. Copy it again.")
    return token


class HostedPlugin(ABC):
    """What the plugins share whose one host is named by `NAME_HOST`, and gets the token in `NAME_TOKEN`."""

    kind: ForgeKind
    public_host: str
    api_path: str
    token_is_public_by_default = False  # Whether the token is the public host's when no host is named.
    other_token_variables: tuple[str, ...] = ()

    @abstractmethod
    def connect(self, config: Config, host: str) -> Forge: ...

    @abstractmethod
    def repo_in(self, host: str, path: str) -> RepoRef | None: ...

    def knows(self, address: str) -> bool:
        return self._known(address) is not None

    def home_host(self) -> str:
        return self._named_host() or self.public_host

    def parse_repo_url(self, url: str) -> RepoRef | None:
        found = self.split(url)
        return self.repo_in(found[0], found[1].removesuffix(".git")) if found else None

    def clone_repo(self, team: str) -> RepoRef | None:
        return self.parse_repo_url(team)

    def split(self, address: str) -> tuple[str, str] | None:
        """The host, with its base path if that is configured, and the rest of the path."""
        if known := self._known(address):
            return known
        link = match_link(rf"{SITE}/(?P<path>.*)", address)
        return (
            (host_in(link), link["path"])
            if link and (link["scheme"] or "." in link["host"].strip("."))
            else None
        )

    def inbox_hosts(self, config: Config, clone_host: str | None) -> list[str]:
        """A named host without a token is among them, so that the user hears what is missing."""
        is_set_up = env(self._host_variable) or (self.token_is_public_by_default and self._token())
        return [self.home_host()] if is_set_up else []

    def check(self, config: Config) -> str:
        """A host with no token is not contacted."""
        if not self.inbox_hosts(config, None):
            return (
                f"{self._token_variable} is not used until {self._host_variable} is set"
                if self._token()
                else ""
            )
        if not (site := self.site(self.home_host())).token:
            return f"no token for {site.host}, so public pull requests only. {site.advice}"
        return (
            f"signed in to {site.host} as {self.connect(config, site.host).viewer()}, by {site.token_origin}"
        )

    def site(self, host: str) -> ForgeSite:
        named = self._named_host()
        if env(self._host_variable) and not named:
            raise BadInput(
                f"{self._host_variable} is not a host's name or address. Write it like https://HOST/BASE."
            )
        trusted = named or (self.public_host if self.token_is_public_by_default else None)
        advice = f"Set {self._token_variable}."
        token, origin = self._token() or ("", "")
        if not (trusted and f"{host}/".startswith(f"{trusted}/")):
            token = origin = ""
            advice = (
                f"No token goes there until you set {self._host_variable}={host} and {self._token_variable}."
            )
        return ForgeSite(
            host,
            origin_of(host) + self.api_path,
            advice,
            token and checked_token(token, origin),
            origin,
            self.kind,
        )

    @property
    def _host_variable(self) -> str:
        return f"{self.kind.name.upper()}_HOST"

    @property
    def _token_variable(self) -> str:
        return f"{self.kind.name.upper()}_TOKEN"

    def _token(self) -> tuple[str, str] | None:
        variables = (self._token_variable, *self.other_token_variables)
        return next(((env(variable), variable) for variable in variables if env(variable)), None)

    def _named_host(self) -> str | None:
        written = env(self._host_variable).rstrip("/").removesuffix(self.api_path)
        if not (link := match_link(rf"{SITE}(?P<base>/{PATH})?", written)):
            return None
        host, scheme = host_in(link).removeprefix("http://"), (link["scheme"] or "").lower()
        is_plain = scheme == "http" or (not scheme and match_link(LOOPBACK, host))
        return (f"http://{host.removesuffix(':80')}" if is_plain else host) + (link["base"] or "")

    def _known(self, address: str) -> tuple[str, str] | None:
        if not (link := match_link(rf"{SITE}/(?P<path>.*)", address)):
            return None
        asked, path = host_in(link).removeprefix("http://"), link["path"]
        for host in filter(None, (self._named_host(), self.public_host)):
            site, _, base = host.removeprefix("http://").partition("/")
            # Another port is another server. A remote's team has no port, and over SSH no base path.
            is_remote = not link["scheme"] and asked == re.sub(r":\d+$", "", site)
            if asked in (site, f"www.{site}") or is_remote:
                if base and path.lower().startswith(f"{base.lower()}/"):
                    return host, path[len(base) + 1 :]
                if is_remote or not base:
                    return host, path
        return None
