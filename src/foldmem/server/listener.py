"""Taking a port, and serving on it until told to stop."""

import socket
from contextlib import suppress
from ipaddress import ip_address

import uvicorn
from fastapi import FastAPI

from foldmem.core.errors import FoldmemError

LAST_WAIT_SECONDS = 10  # For requests in flight, once told to stop.


class Listener:
    def __init__(self, host: str, port: int) -> None:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family, backlog=2_048)
        except OSError as error:
            cause = str(error.strerror).partition(" (")[0]
            raise FoldmemError(f"cannot listen on {host}, port {port}: {cause}. Change --host or --port.") from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or each answer waits 40 ms for an ACK.
        bound, port = self._socket.getsockname()[:2]
        self.is_local = ip_address(bound).is_loopback
        self.name = "localhost" if ip_address(bound).is_unspecified else f"[{host}]" if ":" in host else host
        self.url = f"http://{self.name}:{port}"

    def serve(self, app: FastAPI) -> None:
        """There is no access log, since a URL may hold what somebody searched for."""
        config = uvicorn.Config(
            app,
            ws="none",
            log_level="warning",
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=LAST_WAIT_SECONDS,
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([self._socket])
