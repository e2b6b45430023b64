"""A JSON API over httpx. Reads are retried, writes never, and every failure becomes a `DeskError`."""

import contextlib
import ssl
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Annotated, Any, NamedTuple, TypeVar

import httpx
import msgspec

from reviewdesk import __version__
from reviewdesk.background import start
from reviewdesk.debug_log import debug
from reviewdesk.errors import Unavailable
from reviewdesk.forge import failures
from reviewdesk.forge.failures import MAX_PAGES, Refused, bad_reply
from reviewdesk.forge.sites import ForgeSite
from reviewdesk.limits import DIFF_BYTES, MB
from reviewdesk.network import network_settings
from reviewdesk.retry import retry

T = TypeVar("T")
R = TypeVar("R")

Word = Annotated[str, msgspec.Meta(pattern=r"^\w+\Z")]  # An id that goes into the path of a later request.

SILENCE_SECONDS = 30.0  # A small server takes long over a large diff, or a review of many comments.
REPLY_SECONDS = 90.0
REPLY_BYTES = 50 * MB
_AT_ONCE = 8
_REDIRECTS = 3


class Paging(NamedTuple):
    parameter: str  # For the size of a page.
    size: int


class _Answer(NamedTuple):
    status: int
    headers: httpx.Headers
    body: bytes


class RestApi:
    def __init__(self, site: ForgeSite, token_header: Mapping[str, str], paging: Paging) -> None:
        self.site = site
        self._headers = {"User-Agent": f"reviewdesk/{__version__}", **(token_header if site.token else {})}
        self._paging = paging

    def get(self, shape: type[T], path: str, **query: str | int) -> T:
        return self._decoded(shape, self._read(path, query).body)

    def diff(self, path: str) -> bytes:
        """As UTF-8, with a replacement character for each letter that was not."""
        return self._read(path, {}, DIFF_BYTES).body.decode(errors="replace").encode()

    def file(self, path: str, **query: str) -> bytes | None:
        """None if it is missing or too large."""
        try:
            return self._read(path, query).body
        except (Refused, _TooLarge):
            return None

    def each(self, shape: type[T], path: str, **query: str | int) -> Iterator[T]:
        """The items of a list, read a page at a time."""
        seen, size = 0, self._paging.size
        for page in range(1, MAX_PAGES + 1):
            _, headers, body = self._read(path, {**query, self._paging.parameter: size, "page": page})
            items: list[T] = self._decoded(list[shape] | None, body) or []  # type: ignore[valid-type, arg-type]
            yield from items
            seen += len(items)
            if "x-next-page" in headers:
                has_more = bool(headers["x-next-page"])
            elif (total := headers.get("x-total-count", "")).isdecimal():
                # A server may lower the page size in silence, and count what it hides from this user.
                has_more = seen < int(total) and (bool(items) or page * size < int(total))
            else:
                has_more = 'rel="next"' in headers.get("link", "") or len(items) == size
            if not has_more:
                return
        raise bad_reply(self.site, f"a list of more than {MAX_PAGES} pages")

    def write(self, shape: type[T], verb: str, path: str, body: object = None) -> T:
        failures.require_token(self.site)
        answer = self._send(verb, self._url(path, {}), body, REPLY_BYTES)
        return self._decoded(shape, self._checked(answer).body or b"null")

    def _read(self, path: str, query: Mapping[str, str | int], limit: int = REPLY_BYTES) -> _Answer:
        def read() -> _Answer:
            url = self._url(path, query)
            for _ in range(_REDIRECTS):  # A repository's old name leads to its new one.
                answer = self._send("GET", url, None, limit)
                if not (300 <= answer.status < 400 and (moved := self._within_api(url, answer.headers))):
                    break
                url = moved
            return self._checked(answer)

        return retry(read, failures.pause_before_rereading)

    def _within_api(self, url: str, headers: httpx.Headers) -> str | None:
        """The token follows no redirect to anywhere else."""
        with contextlib.suppress(httpx.InvalidURL, KeyError):
            if (moved := str(httpx.URL(url).join(headers["location"]))).startswith(f"{self.site.api}/"):
                return moved
        return None

    def _url(self, path: str, query: Mapping[str, str | int]) -> str:
        address = self.site.api + path if path.startswith("/") else path
        return f"{address}?{httpx.QueryParams(query)}" if query else address

    def _send(self, verb: str, url: str, body: object, limit: int) -> _Answer:
        started, received = time.monotonic(), bytearray()
        try:
            with self._client.stream(verb, url, json=body) as response:
                for chunk in response.iter_bytes():
                    received += chunk
                    if len(received) > limit:
                        raise _TooLarge(str(failures.oversized(self.site, limit // MB)))
                    if time.monotonic() > started + REPLY_SECONDS:
                        raise failures.timed_out(self.site)
        except httpx.TimeoutException:
            raise failures.timed_out(self.site) from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
            if _is_about_tls(error):
                raise failures.untrusted(self.site) from None
            raise failures.unreachable(self.site, bool(network_settings(url).proxy)) from None
        debug(
            "%s %s: %s in %.2f s",
            verb,
            url.partition("?")[0],
            response.status_code,
            time.monotonic() - started,
        )
        return _Answer(response.status_code, response.headers, bytes(received))

    def _checked(self, answer: _Answer) -> _Answer:
        if answer.status < 300:
            return answer
        if answer.status < 400:
            raise Unavailable(str(bad_reply(self.site, "a redirect, which is not followed")))
        try:
            said = msgspec.json.decode(answer.body, type=dict[str, Any])
        except (msgspec.DecodeError, RecursionError):
            said = {}
        words = said.get("message") or said.get("error_description") or said.get("error") or ""
        raise failures.explained(self.site, answer.status, answer.headers, str(words))

    def _decoded(self, shape: type[T], body: bytes) -> T:
        try:
            return msgspec.json.decode(body.decode(errors="replace"), type=shape)
        except (msgspec.DecodeError, RecursionError):
            raise bad_reply(self.site) from None

    @cached_property
    def _client(self) -> httpx.Client:
        proxy, tls = network_settings(self.site.api)
        return httpx.Client(
            headers=self._headers, proxy=proxy, verify=tls, trust_env=False, timeout=SILENCE_SECONDS
        )


class _TooLarge(failures.Stalled):
    pass


def if_served(read: Callable[[], Iterable[T]]) -> list[T]:
    """A list that this server's version or edition does not have is an empty one."""
    try:
        return list(read())
    except Refused as refusal:
        if refusal.status != 404:
            raise
        return []


def side_by_side(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """As `map`, with a few requests under way at a time."""
    remaining = iter(items)
    while batch := [start(work, item) for item in islice(remaining, _AT_ONCE)]:
        yield from (each.result() for each in batch)


def _is_about_tls(error: BaseException | None) -> bool:
    return error is not None and (
        isinstance(error, ssl.SSLCertVerificationError) or _is_about_tls(error.__cause__ or error.__context__)
    )
