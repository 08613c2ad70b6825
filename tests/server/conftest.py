import socket
import threading
from contextlib import ExitStack
from datetime import timedelta

import httpx2
import pytest
import uvicorn

import foldmem
from foldmem.core.times import now
from foldmem.server import tokens
from foldmem.server.app import application


class Replica:
    """A real server on a free port of loopback, in a thread, with its store open beside it as `store`."""

    def __init__(self, stack, **options):
        self.store = stack.enter_context(foldmem.open(namespace="shop"))
        self.app = application(lambda: foldmem.open(namespace="shop"), **options)
        listening = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url, self._stack = f"http://127.0.0.1:{listening.getsockname()[1]}", stack
        server = uvicorn.Server(uvicorn.Config(self.app, ws="none", log_config=None, timeout_graceful_shutdown=5))
        thread = threading.Thread(target=server.run, args=([listening],))
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)

    def token(self, scopes="read write", namespaces=("shop",), life=timedelta(hours=1), **limits):
        return tokens.issue(self.store._namespace.db, "ana", scopes.split(), namespaces, now() + life, **limits)[0]

    def client(self, *terms, token=None, **limits):
        """With a new token on these terms, or the one given. An empty one sends no header."""
        token = self.token(*terms, **limits) if token is None else token
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return self._stack.enter_context(httpx2.Client(base_url=self.url, headers=headers, timeout=60))


@pytest.fixture
def replicate():
    with ExitStack() as stack:
        yield lambda **options: Replica(stack, **options)


@pytest.fixture
def server(replicate):
    return replicate()


@pytest.fixture
def api(server):
    return server.client("read write review")


@pytest.fixture
def laptop(tmp_path):
    with ExitStack() as stack:
        yield lambda name, namespace="shop": stack.enter_context(foldmem.open(tmp_path / f"{name}.db", namespace))
