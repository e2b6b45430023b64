"""A threaded loopback HTTP server for the doubles to build on, with the faults that real servers have."""

import contextlib
import json
import threading
import time
from collections import deque
from collections.abc import Iterable, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import MappingProxyType
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: dict  # Names in lower case.
    body: bytes
    at: float  # On `time.monotonic`.

    @property
    def json(self):
        return json.loads(self.body)


class Response(NamedTuple):
    status: int = 200
    body: object = b""  # Bytes and text go as they are, anything else as JSON.
    headers: Mapping = MappingProxyType({})


class Stream(NamedTuple):
    """Server-sent events. Bytes go as they are, a number is a pause in seconds, anything else is JSON."""

    events: Iterable


# Faults, which stand wherever a response may.
DIE = "close the connection without a word"
DIE_MIDWAY = "close the connection halfway through the body"
HANG = "never answer"
DRIP = "send a byte now and then, for ever"
FLOOD = "send as fast as possible, for ever"
RUBBISH = Response(200, "<html>\x1b[2JPlease log in to the hotel's network</html>")


class Double:
    """Override `respond`, and use it in a `with`. Whatever is queued in `script` is answered first."""

    def __init__(self):
        self.requests = []
        self.script = deque()
        self.lock = threading.Lock()
        self._stopped = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.double = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def respond(self, request):
        return Response(404, {"message": "Not Found"})

    def is_scripted(self, request):
        return True

    def start(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def stop(self):
        if not self._stopped.is_set():
            self._stopped.set()
            self._server.shutdown()
            self._server.server_close()

    def pause(self, seconds):
        """Sleep, and return whether the server has stopped meanwhile."""
        return self._stopped.wait(seconds)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):  # The client may leave at any time.
            super().handle()

    def serve(self):
        double, address = self.server.double, urlsplit(self.path)
        request = Request(
            self.command,
            address.path,
            dict(parse_qsl(address.query)),
            {name.lower(): value for name, value in self.headers.items()},
            self.rfile.read(int(self.headers.get("content-length", 0))),
            time.monotonic(),
        )
        if double.pause(0):  # A kept-alive connection outlives the listener.
            return self.fail(DIE, double)
        with double.lock:
            double.requests.append(request)
            scripted = double.script.popleft() if double.script and double.is_scripted(request) else None
        response = scripted or double.respond(request)
        if isinstance(response, Stream):
            return self.stream(response, double)
        return self.send(response) if isinstance(response, Response) else self.fail(response, double)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def send(self, response):
        body = response.body if isinstance(response.body, bytes | str) else json.dumps(response.body)
        body = body.encode() if isinstance(body, str) else body
        self.begin(response.status, len(body), response.headers)
        self.wfile.write(body)

    def stream(self, response, double):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("connection", "close")
        self.end_headers()
        for event in response.events:
            if isinstance(event, int | float):
                if double.pause(event):
                    return
            elif isinstance(event, bytes):
                self.wfile.write(event)
            else:
                self.wfile.write(f"data: {json.dumps(event, ensure_ascii=False)}\n\n".encode())

    def fail(self, fault, double):
        self.close_connection = True
        if fault == HANG:
            double.pause(None)
        elif fault == DIE_MIDWAY:
            self.begin(200, 1000, {})
            self.wfile.write(b'{"id": "')
        elif fault in (DRIP, FLOOD):
            self.begin(200, 1 << 40, {})
            while not double.pause(0.02 if fault == DRIP else 0):
                self.wfile.write(b" " * (1 if fault == DRIP else 1 << 20))

    def begin(self, status, length, headers):
        self.send_response(status)
        given = {name.lower(): value for name, value in headers.items()}
        for name, value in {"content-type": "application/json", "content-length": length, **given}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass
