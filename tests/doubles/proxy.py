"""A loopback proxy that speaks HTTP and SOCKS 5, and takes every name to one loopback server."""

import contextlib
import selectors
import socket
import socketserver
import threading
from urllib.parse import urlsplit


class ProxyDouble(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, server, tls=None):
        """With `tls`, a server's context, the far end of each tunnel speaks TLS."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target, self.tls = ("127.0.0.1", urlsplit(server.url).port), tls
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.hosts = []  # Those that it was asked for.

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        client, proxy = self.request, self.server
        with contextlib.suppress(OSError), socket.create_connection(proxy.target) as server:
            first = client.recv(65_536)
            if first[0] == 5:
                client.sendall(b"\x05\x00")
                wish = client.recv(300)
                proxy.hosts.append(wish[5:-2].decode() if wish[3] == 3 else "an address")
                client.sendall(b"\x05\x00\x00\x01" + bytes(6))
            elif first.startswith(b"CONNECT"):
                proxy.hosts.append(first.split()[1].decode().rpartition(":")[0])
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                proxy.hosts.append(urlsplit(first.split()[1].decode()).hostname)
                server.sendall(first)
            with proxy.tls.wrap_socket(client, server_side=True) if proxy.tls else client as client:
                _relay(client, server)


def _relay(one, other):
    selector = selectors.PollSelector()  # `select` refuses the high descriptors of a long test run.
    for end in (one, other):
        selector.register(end, selectors.EVENT_READ)
    while True:
        for source in (key.fileobj for key, _ in selector.select()):
            if not (data := source.recv(65_536)):
                return
            (other if source is one else one).sendall(data)
