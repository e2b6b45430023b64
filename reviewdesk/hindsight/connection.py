"""Hindsight's client, with a limit on replies and errors worded for users. Importing this is slow."""

import asyncio
import contextlib
import os
import ssl
import time
from collections.abc import Awaitable
from typing import Any, TypeVar

import aiohttp
import msgspec
from hindsight_client import Hindsight

from reviewdesk.debug_log import debug
from reviewdesk.errors import Unavailable
from reviewdesk.hindsight import ADDRESS_SETTING
from reviewdesk.hindsight.replies import BankErrorReply
from reviewdesk.limits import MB, REPLY_BYTES
from reviewdesk.network import CERTIFICATE_ADVICE, PROXY_ADVICE, NetworkSettings, network_settings
from reviewdesk.secrets import mask
from reviewdesk.text import one_line

REQUEST_SECONDS = 15.0
T = TypeVar("T")

_CHECK_ADDRESS = f"Check that {ADDRESS_SETTING} is the address of Hindsight's API."
_HTTP_PROXY_ERRORS = aiohttp.ClientHttpProxyError, aiohttp.ClientProxyConnectionError


class HindsightConnection:
    def __init__(self, url: str, key: str, name: str) -> None:
        self.client: Any = Hindsight(url, api_key=key or None)
        self._key = key
        self._name = name
        # The client would follow a redirect, and so take the team's code to a host that nobody named.
        trace = aiohttp.TraceConfig()
        trace.on_request_redirect.append(self._refuse_redirect)
        trace.on_request_start.append(_start_timer)
        trace.on_request_end.append(_log_request)
        trace.on_request_exception.append(_log_request)
        self._proxy_errors: tuple[type[Exception], ...] = _HTTP_PROXY_ERRORS
        # Its own session would take a proxy from the environment, even for this machine.
        session = self._session(network_settings(url), trace)
        self.client.memory.api_client.rest_client._pool_manager = session

    async def read(self, request: Awaitable[Any], shape: type[T], seconds: float | None = None) -> T | None:
        """The reply to one of the client's `..._without_preload_content` calls, or None for a 404.

        The client's other calls read a reply of any size, and raise five families of exceptions.
        """
        seconds = seconds or REQUEST_SECONDS
        try:
            async with asyncio.timeout(seconds), await request as response:
                body = await self._body(response)
        except TimeoutError as error:
            raise Unavailable(
                f"{self._name} did not answer in {seconds:g} seconds. Try again later."
            ) from error
        except self._proxy_errors as error:
            raise Unavailable(f"{self._name} cannot be reached through the proxy. {PROXY_ADVICE}") from error
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise Unavailable(f"{self._name} {_failure(error)}") from error
        if response.status == 404:
            return None
        if response.status >= 300:
            raise self._status_error(response.status, body)
        try:
            return msgspec.json.decode(body, type=shape)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise self._not_hindsight() from error

    async def require(self, request: Awaitable[Any], shape: type[T], seconds: float | None = None) -> T:
        reply = await self.read(request, shape, seconds)
        if reply is None:
            raise self._not_hindsight()
        return reply

    def _not_hindsight(self) -> Unavailable:
        return Unavailable(f"{self._name} does not answer as Hindsight does. {_CHECK_ADDRESS}")

    def quoted(self, text: str) -> str:
        """The first line of what the server said. The rest is its traceback."""
        line = text.strip().partition("\n")[0]
        return one_line(mask(line.replace(self._key, "[key]") if self._key else line))[:240].rstrip(".")

    async def _body(self, response: aiohttp.ClientResponse) -> bytearray:
        body = bytearray()
        async for chunk in response.content.iter_chunked(MB):
            body += chunk
            if len(body) > REPLY_BYTES:
                raise ReplyTooLarge(f"{self._name} sent more than {REPLY_BYTES // MB} MB. {_CHECK_ADDRESS}")
        return body

    def _status_error(self, status: int, body: bytearray) -> Unavailable:
        if status in (401, 403):
            problem = "refused the key. Check" if self._key else "wants a key. Set"
            return Unavailable(f"{self._name} {problem} HINDSIGHT_API_KEY.")
        detail = ""
        with contextlib.suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            detail = ": " + self.quoted(msgspec.json.decode(body, type=BankErrorReply).detail)
        advice = " Try again later." if status == 429 or status >= 500 else ""
        return Unavailable(f"{self._name} answered {status}{detail}.{advice}")

    def _session(self, network: NetworkSettings, trace: aiohttp.TraceConfig) -> aiohttp.ClientSession:
        proxy, tls = network
        if not (proxy and proxy.startswith("socks5h:")):
            connector = aiohttp.TCPConnector(ssl=tls)
            return aiohttp.ClientSession(connector=connector, proxy=proxy, trace_configs=[trace])
        import aiohttp_socks as socks

        self._proxy_errors = socks.ProxyError, socks.ProxyConnectionError, socks.ProxyTimeoutError, EOFError
        connector = socks.ProxyConnector.from_url(proxy.replace("5h", "5", 1), rdns=True, ssl=tls)
        return aiohttp.ClientSession(connector=connector, trace_configs=[trace])

    async def _refuse_redirect(self, session: object, context: object, redirect: Any) -> None:
        redirect.response.close()
        raise Unavailable(f"{self._name} redirects elsewhere. Set {ADDRESS_SETTING} to the final address.")


class ReplyTooLarge(Unavailable):
    pass


async def _start_timer(session: object, context: Any, request: object) -> None:
    context.started = time.monotonic()


async def _log_request(session: object, context: Any, request: Any) -> None:
    result = request.response.status if hasattr(request, "response") else type(request.exception).__name__
    seconds = time.monotonic() - context.started
    debug("%s %s: %s in %.2f s", request.method, request.url.with_query(None), result, seconds)


def _failure(error: Exception) -> str:
    if isinstance(error.__cause__, ssl.SSLError):
        return f"cannot be reached: its certificate or TLS is not right. {CERTIFICATE_ADVICE}"
    if isinstance(error, aiohttp.ClientConnectorError):
        return f"cannot be reached: {_cause(error.os_error)}. Start it, or check {ADDRESS_SETTING}."
    return "broke off its answer. Try again later."


def _cause(error: OSError) -> str:
    known = error.errno is not None and error.errno > 0  # A failed look-up has a negative number.
    return (os.strerror(error.errno or 0) if known else error.strerror or "no connection").lower()
