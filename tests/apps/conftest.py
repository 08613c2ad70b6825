from contextlib import ExitStack

import pytest
from server.conftest import Replica

import foldmem


@pytest.fixture
def server():
    with ExitStack() as stack:
        yield Replica(stack)


@pytest.fixture
def remote(server):
    with foldmem.connect(server.url, server.token("read write review", requests_per_minute=0)) as memory:
        yield memory


@pytest.fixture(params=["local", "remote"])
def app(request):
    """The namespace `shop`, opened here or through a server."""
    if request.param == "remote":
        yield request.getfixturevalue("remote")
        return
    with foldmem.open(namespace="shop") as memory:
        yield memory
