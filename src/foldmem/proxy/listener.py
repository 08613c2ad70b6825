"""Running the proxy on a loopback port."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from foldmem.core.errors import FoldmemError
from foldmem.proxy.app import Proxy
from foldmem.proxy.rewriting import Options
from foldmem.proxy.upstream import Upstream

ADDRESS = "127.0.0.1"
IDLE_SECONDS = 3_600  # A client must be the one to close an idle connection, or its next request may be lost.
CLOSING_SECONDS = 1


@contextmanager
def running(upstream: Upstream, options: Options, port: int = 0) -> Iterator[str]:
    """Serve in a thread for as long as the block runs, and yield the proxy's URL. Port 0 is any that is free."""
    try:
        listener = socket.create_server((ADDRESS, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise FoldmemError(f"cannot listen on port {port}: {reason}. Choose another with --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Each event of a stream must go out at once.
    config = uvicorn.Config(
        Proxy(upstream, options),
        ws="none",
        lifespan="off",
        log_level="critical",  # A log would show URLs, and under `wrap` it would be written across the host's screen.
        access_log=False,
        proxy_headers=False,
        server_header=False,
        date_header=False,
        timeout_keep_alive=IDLE_SECONDS,
        timeout_graceful_shutdown=CLOSING_SECONDS,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    with listener:
        url = f"http://{ADDRESS}:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join(2 * CLOSING_SECONDS)
