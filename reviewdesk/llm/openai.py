"""Any OpenAI-compatible server, through httpx."""

from typing import Any

import httpx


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
