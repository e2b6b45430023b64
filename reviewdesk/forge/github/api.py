"""Requests through PyGithub. Reads are retried, writes never, and every failure becomes a `DeskError`."""

import logging
import re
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
from reviewdesk.errors import Unavailable
from reviewdesk.forge import failures
from reviewdesk.forge.failures import MAX_PAGES, Refused, bad_reply, explained, require_token
from reviewdesk.forge.github import connection
from reviewdesk.forge.github.connection import BoundedConnection, Oversized
from reviewdesk.forge.github.shapes import ErrorDetail, ErrorReply, GraphReply
from reviewdesk.forge.github.sites import TRAITS
from reviewdesk.forge.interface import OWN_PULL, PENDING_REVIEW, AnchorRefused
from reviewdesk.forge.sites import ForgeSite
from reviewdesk.limits import MB
from reviewdesk.retry import retry

T = TypeVar("T")

JSON = "application/vnd.github+json"

_GRAPHQL_STATUSES = {"NOT_FOUND": 404, "FORBIDDEN": 403, "INSUFFICIENT_SCOPES": 403, "RATE_LIMITED": 429}
_WRITE_REFUSALS = {
    r"own pull request": OWN_PULL.format(TRAITS.name),
    r"pending review": PENDING_REVIEW.format(TRAITS.name),
    r"commit.{0,60}(not part of|not found|invalid)": (
        "A force push has removed the commit that you reviewed. Reload: your comments follow their code."
    ),
}
_BAD_ANCHOR = r"could not be resolved|part of the diff|same hunk|must precede|diff.{0,20}too large|position"

# PyGithub's own handler would print redirects over the desk.
logging.getLogger("github").handlers = [logging.NullHandler()]


class GitHubApi:
    def __init__(self, site: ForgeSite) -> None:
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
        raise bad_reply(self.site, f"a list of more than {MAX_PAGES} pages")

    def post(self, shape: type[T], path: str, body: object) -> T:
        return self._decoded(shape, self._send("POST", path, {}, body)[1])

    def graphql(self, shape: type[T], query: str, **variables: object) -> T:
        """Only for what may safely be sent twice."""
        require_token(self.site)
        site = urlsplit(self.site.api)
        address = site._replace(path=Requester.get_graphql_prefix(site.path)).geturl()
        headers, text = self._read("POST", address, {}, {"query": query, "variables": variables})
        reply = self._decoded(GraphReply, text)
        if reply.errors:
            raise graphql_failure(self.site, reply.errors[0], headers)
        return self._decoded(shape, reply.data)

    def _read(
        self, verb: str, path: str, query: dict[str, str | int], body: object = None, accept: str = JSON
    ) -> tuple[dict[str, Any], str]:
        return retry(lambda: self._send(verb, path, query, body, accept), failures.pause_before_rereading)

    def _send(
        self, verb: str, path: str, query: dict[str, str | int], body: object = None, accept: str = JSON
    ) -> tuple[dict[str, Any], str]:
        requester, bounded = self._client()
        try:
            status, headers, text = requester.requestJson(
                verb, path, query, {"Accept": accept}, body, bounded
            )
        except (TimeoutError, requests.Timeout, urllib3.exceptions.TimeoutError):
            raise failures.timed_out(self.site) from None
        except Oversized:
            raise failures.oversized(self.site, connection.REPLY_BYTES // MB) from None
        except requests.exceptions.SSLError:
            raise failures.untrusted(self.site) from None
        except (OSError, urllib3.exceptions.HTTPError):
            raise failures.unreachable(self.site, bool(bounded.session.proxies)) from None
        except (RuntimeError, ValueError, OverflowError):  # A redirect to elsewhere, or malformed headers.
            raise bad_reply(self.site) from None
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
            raise bad_reply(self.site) from None


def http_failure(site: ForgeSite, status: int, headers: dict[str, Any], body: str) -> Unavailable:
    try:
        failure = msgspec.json.decode(body, type=ErrorReply)
    except (msgspec.DecodeError, RecursionError):
        failure = ErrorReply()
    details = [error if isinstance(error, str) else error.message for error in failure.errors or ()]
    return explained(site, status, headers, "; ".join(filter(None, details)) or failure.message)


def graphql_failure(site: ForgeSite, error: ErrorDetail, headers: dict[str, Any]) -> Unavailable:
    return explained(site, _GRAPHQL_STATUSES.get(error.type, 422), headers, error.message)


def write_failure(refusal: Refused) -> Unavailable:
    for pattern, explanation in _WRITE_REFUSALS.items():
        if re.search(pattern, refusal.reason, re.IGNORECASE):
            return Unavailable(explanation)
    if refusal.status == 422 and re.search(_BAD_ANCHOR, refusal.reason, re.IGNORECASE):
        return AnchorRefused(str(refusal))
    return refusal
