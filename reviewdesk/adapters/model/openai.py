"""Any OpenAI-compatible server, through httpx."""

from typing import Any

import httpx

from reviewdesk.adapters.model.chat import HttpChat
from reviewdesk.adapters.model.refusals import ServerNames
from reviewdesk.adapters.model.wire import Dialect
from reviewdesk.core.model.chat import Allowance, Ask, Completion, Refusal, tokens_in

_SMALL_WINDOWS = (2048, 4096, 8192)


class OpenAIChat(HttpChat):
    def __init__(self, server: ServerNames, url: str, key: str, timeout: float) -> None:
        super().__init__(server, url, timeout, Dialect())
        self._base = httpx.URL(url)
        if key:
            self._http.headers["Authorization"] = f"Bearer {key}"

    async def complete(self, ask: Ask) -> Completion | Refusal:
        outcome = await super().complete(ask)
        # Ollama drops what does not fit its window and answers all the same. Only the count gives it away.
        read = outcome.prompt_tokens if isinstance(outcome, Completion) else 0
        for window in _SMALL_WINDOWS:
            if abs(read - window) <= 2 and tokens_in(ask.text) > window:
                text = f"{ask.model} read only {window:,} tokens of the request. Give it a larger context."
                return Refusal("too large", text, allowance=Allowance(context=window))
        return outcome

    async def _post(self, body: dict[str, Any], ask: Ask) -> httpx.Response:
        return await self._http.post(self._address("chat/completions"), json=body)

    async def _list(self) -> httpx.Response:
        return await self._http.get(self._address("models"))

    def _address(self, tail: str) -> httpx.URL:
        root = self._base.path.rstrip("/").removesuffix("/chat/completions")
        return self._base.copy_with(path=f"{root}/{tail}")
