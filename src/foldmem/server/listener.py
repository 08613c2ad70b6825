"""Listen on a port, and serve the application there until interrupted."""

import socket
from contextlib import suppress
from ipaddress import ip_address

import uvicorn
from fastapi import FastAPI

from foldmem.core.errors import FoldmemError

BACKLOG = 2_048  # Connections that may wait to be accepted. It is uvicorn's own default.
SHUTDOWN_SECONDS = 10  # How long requests in flight may take to finish, once the server is told to stop.


class Listener:
    """A listening socket. It is bound before serving begins, so that its URL is known even when the port was 0.

    `name` is the host in that `url`, and `is_local` says whether only this machine can reach it.
    """

    def __init__(self, host: str, port: int) -> None:
        self._socket = _listen(host, port)
        bound_host, bound_port = self._socket.getsockname()[:2]
        address = ip_address(bound_host)
        self.is_local = address.is_loopback
        if address.is_unspecified:
            self.name = "localhost"
        elif _is_ipv6(host):
            self.name = f"[{host}]"
        else:
            self.name = host
        self.url = f"http://{self.name}:{bound_port}"

    def serve(self, app: FastAPI) -> None:
        """Serve the application until the process is told to stop."""
        config = uvicorn.Config(
            app,
            ws="none",
            log_level="warning",
            access_log=False,  # A URL may hold what somebody searched for.
            server_header=False,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([self._socket])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if _is_ipv6(host) else socket.AF_INET
    try:
        listening = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]  # What follows in brackets repeats the address.
        raise FoldmemError(f"cannot listen on {host}, port {port}: {cause}. Change --host or --port.") from None
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Otherwise each response waits 40 ms for an ACK.
    return listening


def _is_ipv6(host: str) -> bool:
    return ":" in host
