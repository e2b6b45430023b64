"""Requests through PyGithub. Reads are retried, writes never, and every failure becomes a `DeskError`."""

import logging
from collections import deque
from collections.abc import Iterator
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec
import requests
import urllib3
from github import Auth, Github
from github.Requester import Requester

from reviewdesk import __version__
from reviewdesk.forge.github import connection
from reviewdesk.forge.github.connection import BoundedConnection, Oversized
from reviewdesk.forge.github.errors import Refused, graphql_failure, http_failure
from reviewdesk.forge.github.shapes import GraphReply
from reviewdesk.forge.github.sites import GitHubSite
from reviewdesk.forge.interface import NoAnswer
from reviewdesk.limits import MB
from reviewdesk.network import CERTIFICATE_ADVICE, PROXY_ADVICE
from reviewdesk.retry import retry

T = TypeVar("T")

JSON = "application/vnd.github+json"
MAX_PAGES = 100
RETRY_PAUSES = (0.1, 0.5)

# PyGithub's own handler would print redirects over the desk.
logging.getLogger("github").handlers = [logging.NullHandler()]


class Stalled(NoAnswer):
    """A failure that is not retried, such as a timeout: the user would wait as long again."""


def _pause_after(error: Exception, retries: int) -> float | None:
    is_transient = isinstance(error, NoAnswer) and not isinstance(error, Stalled)
    return RETRY_PAUSES[retries] if is_transient and retries < len(RETRY_PAUSES) else None


class GitHubApi:
    def __init__(self, site: GitHubSite) -> None:
        self.site = site
        # A client that two threads share can hand one of them the other's reply.
        self._idle: deque[tuple[Requester, BoundedConnection]] = deque()

    def get(self, shape: type[T], path: str, **query: str | int) -> T:
        return self._decoded(shape, self._read("GET", path, query)[1])

    def text(self, path: str, accept: str = JSON) -> str:
        return self._read("GET", path, {}, accept=accept)[1]

    def pages(self, shape: type[T], path: str, **query: str | int) -> Iterator[T]:
        for page in range(1, MAX_PAGES + 1):
            headers, text = self._read("GET", path, {**query, "per_page": 100, "page": page})
            yield self._decoded(shape, text)
            if 'rel="next"' not in headers.get("link", ""):
                return
        raise self.bad_reply(f"a list of more than {MAX_PAGES} pages")

    def post(self, shape: type[T], path: str, body: object) -> T:
        return self._decoded(shape, self._send("POST", path, {}, body)[1])

    def graphql(self, shape: type[T], query: str, **variables: object) -> T:
        """Only for what may safely be sent twice."""
        self.require_token()
        site = urlsplit(self.site.api)
        address = site._replace(path=Requester.get_graphql_prefix(site.path)).geturl()
        headers, text = self._read("POST", address, {}, {"query": query, "variables": variables})
        reply = self._decoded(GraphReply, text)
        if reply.errors:
            raise graphql_failure(self.site, reply.errors[0], headers)
        return self._decoded(shape, reply.data)

    def require_token(self) -> None:
        if not self.site.token:
            raise Refused(f"GitHub allows this only with a token. {self.site.advice}", 401)

    def bad_reply(self, what: str = "something that is not its API's") -> NoAnswer:
        return NoAnswer(f"{self._name} answered with {what}. Check the address and any proxy, and try again.")

    def _read(
        self, verb: str, path: str, query: dict[str, str | int], body: object = None, accept: str = JSON
    ) -> tuple[dict[str, Any], str]:
        return retry(lambda: self._send(verb, path, query, body, accept), _pause_after)

    def _send(
        self, verb: str, path: str, query: dict[str, str | int], body: object = None, accept: str = JSON
    ) -> tuple[dict[str, Any], str]:
        requester, bounded = self._client()
        try:
            status, headers, text = requester.requestJson(
                verb, path, query, {"Accept": accept}, body, bounded
            )
        except (TimeoutError, requests.Timeout, urllib3.exceptions.TimeoutError):
            raise Stalled(f"{self._name} did not answer in time. Try again in a moment.") from None
        except Oversized:
            raise Stalled(f"{self._name} sent more than {connection.REPLY_BYTES // MB} MB at once.") from None
        except requests.exceptions.SSLError:
            raise Stalled(f"Cannot make a trusted connection to {self._name}. {CERTIFICATE_ADVICE}") from None
        except (OSError, urllib3.exceptions.HTTPError):
            advice = PROXY_ADVICE if bounded.session.proxies else "Check the network, and try again."
            raise NoAnswer(f"Cannot reach {self._name}. {advice}") from None
        except (RuntimeError, ValueError, OverflowError):  # A redirect to elsewhere, or malformed headers.
            raise self.bad_reply() from None
        self._idle.append((requester, bounded))
        if status >= 300:
            raise http_failure(self.site, status, headers, text)
        return headers, text

    def _client(self) -> tuple[Requester, BoundedConnection]:
        try:
            return self._idle.pop()
        except IndexError:
            github = Github(
                auth=Auth.Token(self.site.token) if self.site.token else None,
                base_url=self.site.api,
                user_agent=f"reviewdesk/{__version__}",
                retry=None,
                seconds_between_requests=None,
                seconds_between_writes=None,
            )
            return github.requester, BoundedConnection(self.site.api)

    def _decoded(self, shape: type[T], text: str | msgspec.Raw) -> T:
        try:
            return msgspec.json.decode(text, type=shape)
        except (msgspec.DecodeError, RecursionError):
            raise self.bad_reply() from None

    @property
    def _name(self) -> str:
        return f"GitHub ({urlsplit(self.site.api).hostname})"
