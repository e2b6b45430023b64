"""What every model server is asked, and how long and how much it may answer."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable
from typing import Any

import httpx

from reviewdesk.adapters.model.refusals import Complaint, ServerNames, refusal_from
from reviewdesk.adapters.model.wire import Dialect, completion_from, models_from
from reviewdesk.core.errors import Unavailable
from reviewdesk.core.limits import MB, REPLY_BYTES
from reviewdesk.core.model.chat import Ask, Completion, Refusal
from reviewdesk.core.secrets import mask
from reviewdesk.core.text import one_line

TIMEOUT = httpx.Timeout(None, connect=5)  # The rest is one deadline, which a trickle of bytes cannot put off.
_LISTING_SECONDS = 10


class HttpChat(ABC):
    def __init__(self, server: ServerNames, url: str, timeout: float, dialect: Dialect) -> None:
        self._server, self._timeout, self._dialect = server, timeout, dialect
        self._deadlines: set[asyncio.Timeout] = set()
        try:
            self._http = _client(httpx.URL(url))
        except (httpx.InvalidURL, ImportError, ValueError, OSError) as error:
            advice = f"Check {server.url_setting}, and the proxy and certificate variables."
            raise Unavailable(f"Cannot connect to {server.name} ({type(error).__name__}). {advice}") from None

    @abstractmethod
    async def _post(self, body: dict[str, Any], ask: Ask) -> httpx.Response:
        """Return the response whatever its status, or raise one of httpx's errors."""

    @abstractmethod
    async def _list(self) -> httpx.Response: ...

    async def complete(self, ask: Ask) -> Completion | Refusal:
        dialect = self._dialect
        while True:
            started = time.monotonic()
            response = await self._within(self._timeout, self._post(dialect.body(ask), ask))
            if isinstance(response, Refusal):
                return response
            seconds = time.monotonic() - started
            answer = completion_from(response.content, response.headers, ask, seconds)
            if answer and response.is_success:
                if ask.structured:
                    self._dialect = dialect
                return answer
            refusal, status = refusal_from(response, self._server, ask), response.status_code
            if refusal.kind not in ("final", "faulty") or status not in (400, 422, 500, 501):
                return refusal
            if not (plainer := dialect.after(ask, Complaint.of(response).whole, blind=status != 500)):
                return refusal
            dialect = plainer

    async def models(self) -> list[str]:
        response = await self._within(min(self._timeout, _LISTING_SECONDS), self._list())
        if isinstance(response, Refusal):
            raise Unavailable(response.text)
        if not response.is_success or (models := models_from(response.content)) is None:
            raise Unavailable(refusal_from(response, self._server).text)
        return models

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _within(self, seconds: float, request: Awaitable[httpx.Response]) -> httpx.Response | Refusal:
        name, setting = self._server.name, self._server.url_setting
        deadline = asyncio.timeout(seconds)
        try:
            async with deadline:
                self._deadlines.add(deadline)
                response = await request
        except TimeoutError:
            advice = "Try again, or raise model.timeout in config.toml."
            return Refusal("final", f"{name} did not answer within {seconds:g} seconds. {advice}")
        except _Oversized:
            text = f"{name} sent a reply of more than {REPLY_BYTES // MB} MB, which is the limit."
            return Refusal("final", f"{text} Check {setting}.")
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            cause = one_line(mask(str(error)))[:200] or "no answer"
            return Refusal("final", f"Cannot reach {name} ({cause}). Check that it runs, and {setting}.")
        except httpx.HTTPError:
            return Refusal("faulty", f"{name} broke off the connection. Try again later.")
        finally:
            self._deadlines.discard(deadline)
        # A server that works through its queue one by one is slow, not hung.
        for other in self._deadlines:
            if not other.expired():
                other.reschedule(asyncio.get_running_loop().time() + self._timeout)
        return response


def _client(address: httpx.URL) -> httpx.AsyncClient:
    return httpx.AsyncClient(
        timeout=TIMEOUT,
        follow_redirects=False,  # Code and keys go to the configured address and no other.
        verify=address.scheme == "https",  # Loading certificates is slow, and plain HTTP has no use for them.
        trust_env=address.host not in ("localhost", "127.0.0.1", "::1"),  # A proxy is another machine.
        headers={"Accept-Encoding": "identity"},
        event_hooks={"response": [_read_bounded]},
    )


class _Oversized(httpx.HTTPError):
    pass


class _Bounded(httpx.AsyncByteStream):
    def __init__(self, stream: httpx.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > REPLY_BYTES:
                raise _Oversized("The reply is too large.")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


async def _read_bounded(response: httpx.Response) -> None:
    assert isinstance(response.stream, httpx.AsyncByteStream)
    # No compression was asked for, and a small packed reply can unpack to any size.
    response.headers.pop("content-encoding", None)
    response.stream = _Bounded(response.stream)
    await response.aread()
