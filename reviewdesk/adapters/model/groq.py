"""Groq, through its SDK.

Its plain `post` and `get` serve better than its typed resources, which are slow to import, do not check a
reply, and hide the headers that hold the limits.
"""

from collections.abc import Awaitable
from typing import Any

import groq
import httpx

from reviewdesk.adapters.model.chat import TIMEOUT, HttpChat
from reviewdesk.adapters.model.refusals import ServerNames
from reviewdesk.adapters.model.wire import Dialect
from reviewdesk.core.model.chat import Ask


class GroqChat(HttpChat):
    def __init__(self, server: ServerNames, url: str, key: str, timeout: float) -> None:
        super().__init__(server, url, timeout, Dialect(length_field="max_completion_tokens"))
        self._sdk = groq.AsyncGroq(
            api_key=key,
            base_url=url.rstrip("/").removesuffix("/v1").removesuffix("/openai"),  # The SDK adds these.
            http_client=self._http,
            timeout=TIMEOUT,
            max_retries=0,  # Its own waits can be neither seen nor cancelled.
        )
        # To name the system in a header, the SDK would first start `uname` and read Python's binary.
        self._sdk._platform = "Unknown"

    async def _post(self, body: dict[str, Any], ask: Ask) -> httpx.Response:
        if "gpt-oss" in ask.model:
            body |= {"reasoning_effort": ask.effort, "include_reasoning": False}
        return await _response(
            self._sdk.post("/openai/v1/chat/completions", cast_to=httpx.Response, body=body)
        )

    async def _list(self) -> httpx.Response:
        return await _response(self._sdk.get("/openai/v1/models", cast_to=httpx.Response))


async def _response(call: Awaitable[httpx.Response]) -> httpx.Response:
    try:
        return await call
    except groq.APIStatusError as error:
        return error.response
    except groq.APIConnectionError as error:
        cause = error.__cause__
        raise (cause if isinstance(cause, httpx.HTTPError) else httpx.TransportError("broken")) from None
