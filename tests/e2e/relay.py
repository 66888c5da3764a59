"""A loopback relay to a test's server, which can break the connections that pass through it."""

import socket
import socketserver
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class Relay(socketserver.ThreadingTCPServer):
    """Cuts each of the first `cuts` event streams in the middle of an event."""

    daemon_threads = True

    def __init__(self, server_url, cuts):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.target = ("127.0.0.1", urlsplit(server_url).port)
        self.cuts_left = cuts

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection(self.server.target) as upstream, suppress(OSError):
            threading.Thread(target=self._pass_requests, args=(upstream,), daemon=True).start()

            while reply := upstream.recv(65536):
                if b"data:" in reply and self.server.cuts_left:
                    self.server.cuts_left -= 1
                    self.request.sendall(reply[: reply.index(b"data:") + 20])
                    return
                self.request.sendall(reply)

    def _pass_requests(self, upstream):
        with suppress(OSError):
            while request := self.request.recv(65536):
                upstream.sendall(request)
            upstream.shutdown(socket.SHUT_RDWR)
