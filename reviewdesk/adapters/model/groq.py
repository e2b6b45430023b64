"""Groq, through its SDK."""

from collections.abc import Awaitable
from typing import Any

import groq
import httpx

from reviewdesk.adapters.model.chat import TIMEOUT, HttpChat
from reviewdesk.adapters.model.refusals import Party
from reviewdesk.adapters.model.wire import Dialect
from reviewdesk.core.chat import Ask


class GroqChat(HttpChat):
    def __init__(self, party: Party, url: str, key: str, timeout: float) -> None:
        super().__init__(party, url, timeout, Dialect(length_field="max_completion_tokens"))
        client = groq.AsyncGroq(
            api_key=key,
            base_url=url.rstrip("/").removesuffix("/v1").removesuffix("/openai"),  # The SDK adds these.
            http_client=self._http,
            timeout=TIMEOUT,
            max_retries=0,  # Its own waits can be neither seen nor cancelled.
        )
        # Raw, because the SDK does not check a reply, and because the limits are in the headers.
        self._completions = client.chat.completions.with_raw_response
        self._models = client.models.with_raw_response

    async def _post(self, body: dict[str, Any], ask: Ask) -> httpx.Response:
        if "gpt-oss" in ask.model:
            body |= {"reasoning_effort": ask.effort, "include_reasoning": False}
        return await _response(self._completions.create(**body))

    async def _list(self) -> httpx.Response:
        return await _response(self._models.list())


async def _response(call: Awaitable[groq.AsyncAPIResponse[Any]]) -> httpx.Response:
    try:
        return (await call).http_response
    except groq.APIStatusError as error:
        return error.response
    except groq.APIConnectionError as error:
        cause = error.__cause__
        raise (cause if isinstance(cause, httpx.HTTPError) else httpx.TransportError("broken")) from None
