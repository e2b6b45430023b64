"""A connection for PyGithub that limits a reply's size and duration, which its own does not."""

import ssl
import time
from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from github.Requester import HTTPSRequestsConnectionClass
from requests.adapters import HTTPAdapter

from reviewdesk.debug_log import debug
from reviewdesk.limits import MB
from reviewdesk.network import network_settings

SILENCE_SECONDS = 12.0  # GitHub gives up on a request after ten.
REPLY_SECONDS = 40.0
REPLY_BYTES = 50 * MB  # A page of a hundred patches.


class Oversized(Exception):
    pass


class BufferedResponse(NamedTuple):
    """What PyGithub expects of a response."""

    status: int
    headers: Iterable[tuple[str, str]]
    text: str

    def getheaders(self) -> Iterable[tuple[str, str]]:
        return self.headers

    def read(self) -> str:
        return self.text


class _TlsAdapter(HTTPAdapter):
    """Requests itself takes one file of certificates, not a context."""

    def __init__(self, tls: ssl.SSLContext) -> None:
        super().__init__()
        self._tls = tls

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*args, **kwargs)
        return host, {**pool, "ssl_context": self._tls}

    def cert_verify(self, *args: Any, **kwargs: Any) -> None:
        """The context verifies. This would only load the public authorities into it again."""


class BoundedConnection(HTTPSRequestsConnectionClass):
    def __init__(self, api: str) -> None:
        site = urlsplit(api)
        super().__init__(site.hostname or "", site.port)
        self._origin = f"{site.scheme}://{site.netloc}"
        network = network_settings(api)
        self.session.trust_env = False
        self.session.proxies = {"all": network.proxy} if network.proxy else {}
        self.session.mount("https://", _TlsAdapter(network.tls))

    def getresponse(self) -> Any:
        started, url = time.monotonic(), self._origin + self.url.partition("?")[0]
        try:
            response = self._request()
        except Exception as error:
            debug("%s %s: %s in %.2f s", self.verb, url, type(error).__name__, time.monotonic() - started)
            raise
        debug("%s %s: %s in %.2f s", self.verb, url, response.status, time.monotonic() - started)
        return response

    def _request(self) -> BufferedResponse:
        deadline = time.monotonic() + REPLY_SECONDS
        with self.session.request(
            self.verb,
            self._origin + self.url,
            headers=self.headers,
            data=self.input,
            timeout=SILENCE_SECONDS,
            allow_redirects=False,
            stream=True,
        ) as response:
            body = bytearray()
            while chunk := response.raw.read1(MB, decode_content=True):
                body += chunk
                if len(body) > REPLY_BYTES:
                    raise Oversized
                if time.monotonic() > deadline:
                    raise TimeoutError
        # PyGithub would repeat a request that is answered with 202 for ever.
        status = 503 if response.status_code == 202 else response.status_code
        return BufferedResponse(status, response.headers.items(), body.decode(errors="replace"))
