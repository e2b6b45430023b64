"""Requests through PyGithub. Reads are retried, writes never, and every failure becomes a `DeskError`."""

import logging
import math
import re
import time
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
from reviewdesk.errors import BadInput, DeskError, Unavailable
from reviewdesk.forge.github import connection
from reviewdesk.forge.github.connection import BoundedConnection, Oversized
from reviewdesk.forge.github.shapes import ErrorDetail, ErrorReply, GraphReply
from reviewdesk.forge.github.sites import TRAITS, GitHubSite
from reviewdesk.forge.interface import OWN_PULL, PENDING_REVIEW, AnchorRefused, NoAnswer, RateLimited
from reviewdesk.limits import MB
from reviewdesk.network import CERTIFICATE_ADVICE, PROXY_ADVICE
from reviewdesk.retry import retry
from reviewdesk.secrets import mask
from reviewdesk.text import counted, one_line

T = TypeVar("T")

JSON = "application/vnd.github+json"
MAX_PAGES = 100
RETRY_PAUSES = (0.1, 0.5)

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


class Refused(Unavailable):
    """GitHub answered with an error that a retry would not change."""

    def __init__(self, text: str, status: int, reason: str = "") -> None:
        super().__init__(text)
        self.status = status
        self.reason = reason  # GitHub's own words.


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


def http_failure(site: GitHubSite, status: int, headers: dict[str, Any], body: str) -> Unavailable:
    try:
        failure = msgspec.json.decode(body, type=ErrorReply)
    except (msgspec.DecodeError, RecursionError):
        failure = ErrorReply()
    details = [error if isinstance(error, str) else error.message for error in failure.errors or ()]
    return _explained(site, status, headers, "; ".join(filter(None, details)) or failure.message)


def graphql_failure(site: GitHubSite, error: ErrorDetail, headers: dict[str, Any]) -> Unavailable:
    return _explained(site, _GRAPHQL_STATUSES.get(error.type, 422), headers, error.message)


def cannot_open(name: str, refusal: Refused) -> DeskError:
    return BadInput(f"Cannot open {name}. {refusal}") if refusal.status == 404 else refusal


def write_failure(refusal: Refused) -> Unavailable:
    for pattern, explanation in _WRITE_REFUSALS.items():
        if re.search(pattern, refusal.reason, re.IGNORECASE):
            return Unavailable(explanation)
    if refusal.status == 422 and re.search(_BAD_ANCHOR, refusal.reason, re.IGNORECASE):
        return AnchorRefused(str(refusal))
    return refusal


def _explained(site: GitHubSite, status: int, headers: dict[str, Any], words: str) -> Unavailable:
    reason = one_line(mask(words.replace(site.token, "the token") if site.token else words))[:300].rstrip(".")
    exhausted = status == 403 and (headers.get("x-ratelimit-remaining") == "0" or "retry-after" in headers)
    if status >= 500:
        return NoAnswer(f"GitHub is in trouble (HTTP {status}). Try again in a moment.")
    if status == 429 or exhausted or "rate limit" in reason.lower():
        seconds = _seconds_to_wait(headers)
        wait = counted(math.ceil(seconds / 60), "minute") if seconds > 90 else counted(seconds, "second")
        more = "" if site.token else f" A token raises the limit. {site.advice}"
        return RateLimited(f"GitHub's rate limit is reached. Try again in {wait}.{more}", seconds)
    if status in (401, 403, 404) and not site.token:
        text = f"GitHub has no such thing, or shows it only with a token. {site.advice}"
    elif status == 401:
        text = f"GitHub refused the token from {site.token_origin}. It may have expired: make a new one."
    elif status == 403:
        text = f"The token from {site.token_origin} has no permission for this ({reason}). Widen its access."
    elif status == 404:
        text = f"GitHub has no such thing, or the token from {site.token_origin} has no permission for it."
    else:
        text = f"GitHub refused the request: {reason or f'HTTP {status}'}."
    return Refused(text, status, reason)


def _seconds_to_wait(headers: dict[str, Any]) -> int:
    after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    if after.isdecimal():
        return max(1, int(after[:9]))
    if reset.isdecimal() and headers.get("x-ratelimit-remaining", "0") == "0":
        return max(1, math.ceil(int(reset[:12]) - time.time()))
    return 60  # What GitHub asks for when it names no time.
