"""Groq, through its SDK.

Its plain `post` and `get` serve better than its typed resources, which are slow to import, do not check a
reply, and hide the headers that hold the limits.
"""

from collections.abc import Awaitable
from typing import Any

import groq
import httpx

from reviewdesk.llm.client import Endpoint
from reviewdesk.llm.openai_client import TIMEOUT


class GroqTransport:
    def __init__(self, endpoint: Endpoint, http: httpx.AsyncClient) -> None:
        root = endpoint.address.rstrip("/").removesuffix("/v1").removesuffix("/openai")  # The SDK adds these.
        self._sdk = groq.AsyncGroq(
            api_key=endpoint.key,
            base_url=root,
            http_client=http,
            timeout=TIMEOUT,
            max_retries=0,  # Its own waits can be neither seen nor cancelled.
        )
        # To name the system in a header, the SDK would first start `uname` and read Python's binary.
        self._sdk._platform = "Unknown"

    async def complete(self, body: dict[str, Any]) -> httpx.Response:
        if "gpt-oss" in body["model"] and "reasoning_effort" in body:
            body |= {"include_reasoning": False}
        return await _response(
            self._sdk.post("/openai/v1/chat/completions", cast_to=httpx.Response, body=body)
        )

    async def models(self) -> httpx.Response:
        return await _response(self._sdk.get("/openai/v1/models", cast_to=httpx.Response))


async def _response(call: Awaitable[httpx.Response]) -> httpx.Response:
    try:
        return await call
    except groq.APIStatusError as error:
        return error.response
    except groq.APIConnectionError as error:
        cause = error.__cause__
        raise (cause if isinstance(cause, httpx.HTTPError) else httpx.TransportError("broken")) from None
