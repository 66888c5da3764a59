"""The HTTP server."""

import socket
from collections.abc import Iterable

import uvicorn
from fastapi import FastAPI

from app.web.site import Site


class WebServer(uvicorn.Server):
    """Only `trusted_proxies` may say who the client is, and whether it used TLS."""

    def __init__(self, app: FastAPI, trusted_proxies: Iterable[str] = ()) -> None:
        config = uvicorn.Config(
            app,
            forwarded_allow_ips=list(trusted_proxies),
            log_config=None,
            # The address of the first admin's link is a secret.
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        super().__init__(config)
        self.site: Site = app.state.site

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.site.watcher.close()
        await super().shutdown(sockets)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family, backlog=2048)
    # Connections inherit this. Without it, each response on a kept connection waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
