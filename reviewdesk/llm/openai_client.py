"""The one client for every model server: what it asks, and how long and how much the server may answer."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import aclosing, asynccontextmanager
from typing import Any, Protocol

import httpx
from socksio import SOCKSError

from reviewdesk.errors import Unavailable
from reviewdesk.limits import MB, REPLY_BYTES
from reviewdesk.llm.client import ChatRequest, Completion, ProviderError, estimate_tokens
from reviewdesk.llm.context_window import has_risen, is_far_below, looks_like_window, overflow, recount
from reviewdesk.llm.openai_errors import ErrorResponse, ServerNames, classify_error
from reviewdesk.llm.openai_request import Dialect
from reviewdesk.llm.openai_response import ResponseReader, models_from
from reviewdesk.network import CERTIFICATE_ADVICE, PROXY_ADVICE, network_settings
from reviewdesk.secrets import mask
from reviewdesk.text import one_line

TIMEOUT = httpx.Timeout(None, connect=5)  # The rest is our own deadline, which only an answer puts off.
_LISTING_SECONDS = 10
_MOST_TIMEOUTS = 30  # An answer that keeps coming may take this many times the timeout.


class ChatTransport(Protocol):
    """Each call returns the response whatever its status, or raises one of httpx's errors."""

    async def complete(self, body: dict[str, Any]) -> httpx.Response:
        """The response may still be unread."""

    async def models(self) -> httpx.Response: ...


class OpenAIClient:
    def __init__(
        self,
        server: ServerNames,
        url: str,
        transport: Callable[[httpx.AsyncClient], ChatTransport],
        dialect: Dialect,
        timeout: float,
    ) -> None:
        self._server, self._first_dialect, self._timeout = server, dialect, timeout
        self._dialects: dict[tuple[str, bool], Dialect] = {}  # What has worked, by model and kind of answer.
        self._most_read: dict[str, int] = {}  # The longest prompt of each model, by its own count.
        self._deadlines: dict[asyncio.Timeout, float] = {}  # Each with the latest that it may be put off to.
        try:
            self._http = _http_client(url)
            self._transport = transport(self._http)
        except (httpx.InvalidURL, ValueError):
            raise Unavailable(f"Cannot connect to {server.name}. Check {server.url_setting}.") from None

    async def complete(self, ask: ChatRequest) -> Completion | ProviderError:
        answer = await self._exchange(ask)
        if isinstance(answer, ProviderError):
            return answer
        is_cut = False
        if answer.is_counted and self._first_dialect.may_cut_prompt:
            read, most_read = answer.prompt_tokens, self._most_read.get(ask.model, 0)
            self._most_read[ask.model] = max(read, most_read)
            is_cut = is_far_below(ask.text, read)
            if not is_cut and looks_like_window(ask.text, read, most_read):
                return await self._recounted(ask, answer)
        return overflow(ask, answer, is_cut) or answer

    async def _recounted(self, ask: ChatRequest, answer: Completion) -> Completion | ProviderError:
        """In doubt the prompt counts as cut. The second request is paid for with the first."""
        second = await self._exchange(recount(ask))
        if isinstance(second, ProviderError):  # A server that refuses a long prompt does not cut one.
            return overflow(ask, answer, is_cut=second.kind != "too large") or answer
        both = answer._replace(
            seconds=answer.seconds + second.seconds,
            prompt_tokens=answer.prompt_tokens + second.prompt_tokens,
            cached_tokens=answer.cached_tokens + second.cached_tokens,
            completion_tokens=answer.completion_tokens + second.completion_tokens,
        )
        refusal = overflow(ask, answer, is_cut=not has_risen(answer.prompt_tokens, second))
        return refusal._replace(unused=both) if refusal else both

    async def _exchange(self, ask: ChatRequest) -> Completion | ProviderError:
        key = ask.model, ask.structured
        dialect = self._dialects.get(key, self._first_dialect)
        while True:
            started, reader = time.monotonic(), ResponseReader()
            try:
                response = await self._post(dialect.body(ask), reader)
            except _NoResponse as failure:
                return failure.refusal
            seconds = time.monotonic() - started
            if response.is_success and (answer := reader.completion(ask, response.headers, seconds)):
                self._dialects[key] = dialect.without_format() if reader.has_only_reasoning else dialect
                return answer
            complaint = ErrorResponse.of(response.status_code, reader.failure)
            if complaint.is_about_full_answer:
                return Completion("", True, seconds, estimate_tokens(ask.text), 0, ask.answer_tokens)
            refusal = classify_error(complaint, response.headers, self._server, ask)
            if refusal.kind not in ("declined", "faulty", "model gone") or not complaint.may_be_about_a_field:
                return refusal
            may_guess = key not in self._dialects and (refusal.kind == "declined" or complaint.status == 501)
            if not (plainer := dialect.after(ask, complaint.whole, may_guess)):
                return refusal
            dialect = plainer

    async def models(self) -> Mapping[str, str]:
        try:
            async with self._within(min(self._timeout, _LISTING_SECONDS)):
                response = await self._transport.models()
        except _NoResponse as failure:
            raise Unavailable(failure.refusal.text) from None
        if not response.is_success or (models := models_from(response.content)) is None:
            complaint = ErrorResponse.of(response.status_code, response.content)
            raise Unavailable(classify_error(complaint, response.headers, self._server).text)
        return models

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _post(self, body: dict[str, Any], reader: ResponseReader) -> httpx.Response:
        async with self._within(self._timeout), aclosing(await self._transport.complete(body)) as response:
            async for chunk in response.aiter_bytes():
                if reader.feed(chunk):
                    self._put_off_deadlines()
        self._put_off_deadlines()
        return response

    def _put_off_deadlines(self) -> None:
        """All of them: a server that works through its queue one by one is slow, not hung."""
        later = asyncio.get_running_loop().time() + self._timeout
        for deadline, latest in self._deadlines.items():
            if not deadline.expired():
                deadline.reschedule(min(later, latest))

    @asynccontextmanager
    async def _within(self, seconds: float) -> AsyncIterator[None]:
        deadline = asyncio.timeout(seconds)
        latest = asyncio.get_running_loop().time() + seconds * _MOST_TIMEOUTS
        try:
            async with deadline:
                self._deadlines[deadline] = latest
                yield
        except TimeoutError:
            verb, took = ("finish", _MOST_TIMEOUTS) if deadline.when() == latest else ("answer", 1)
            text = f"{self._server.name} did not {verb} within {seconds * took:g} seconds."
            advice = "Try again, or raise model.timeout in config.toml."
            raise _NoResponse(ProviderError("final", f"{text} {advice}")) from None
        except (httpx.HTTPError, SOCKSError) as error:
            raise _NoResponse(_refusal_for(error, self._server)) from None
        finally:
            self._deadlines.pop(deadline, None)


class _NoResponse(Exception):
    def __init__(self, refusal: ProviderError) -> None:
        self.refusal = refusal


def _refusal_for(error: Exception, server: ServerNames) -> ProviderError:
    if isinstance(error, _Oversized):
        text = f"{server.name} sent a reply of more than {REPLY_BYTES // MB} MB, which is the limit."
        return ProviderError("final", f"{text} Check {server.url_setting}.")
    cause = one_line(mask(str(error)))[:200] or "no answer"
    if isinstance(error, httpx.ProxyError | SOCKSError):
        advice = PROXY_ADVICE
    elif not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        return ProviderError("faulty", f"{server.name} broke off the connection. Try again later.")
    elif "CERTIFICATE_VERIFY_FAILED" in cause:
        advice = CERTIFICATE_ADVICE
    else:
        advice = f"Check that it runs, {server.url_setting}, and any proxy on the way."
    return ProviderError("final", f"Cannot reach {server.name} ({cause}). {advice}")


def _http_client(url: str) -> httpx.AsyncClient:
    proxy, tls = network_settings(url)
    return httpx.AsyncClient(
        timeout=TIMEOUT,
        follow_redirects=False,  # Code and keys go to the configured address and no other.
        trust_env=False,
        verify=tls,
        proxy=httpx.Proxy(proxy, ssl_context=tls if proxy.startswith("https:") else None) if proxy else None,
        headers={"Accept-Encoding": "identity"},
        event_hooks={"response": [_bound]},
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


async def _bound(response: httpx.Response) -> None:
    assert isinstance(response.stream, httpx.AsyncByteStream)
    # No compression was asked for, and a small packed reply can unpack to any size.
    response.headers.pop("content-encoding", None)
    response.stream = _Bounded(response.stream)


class HttpTransport:
    def __init__(self, url: str, key: str, http: httpx.AsyncClient) -> None:
        self._base, self._http = httpx.URL(url), http
        if key:
            http.headers["Authorization"] = f"Bearer {key}"

    async def complete(self, body: dict[str, Any]) -> httpx.Response:
        request = self._http.build_request("POST", self._address("chat/completions"), json=body)
        return await self._http.send(request, stream=True)

    async def models(self) -> httpx.Response:
        return await self._http.get(self._address("models"))

    def _address(self, tail: str) -> httpx.URL:
        root = self._base.path.rstrip("/").removesuffix("/chat/completions")
        return self._base.copy_with(path=f"{root}/{tail}")
