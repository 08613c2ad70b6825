from contextlib import ExitStack

import pytest
from proxy.clients import working_model
from scripted import ModelServer

from foldmem.proxy.listener import running
from foldmem.proxy.rewriting import Options
from foldmem.proxy.upstream import Upstream


@pytest.fixture
def stack():
    with ExitStack() as entered:
        yield entered


@pytest.fixture
def provider(stack):
    """It refuses what the real provider would."""
    return stack.enter_context(ModelServer(working_model, enforces_rules=True))


@pytest.fixture
def start_proxy(stack):
    def start(upstream, budget=6_000):
        return stack.enter_context(running(Upstream(upstream.url), Options(budget)))

    return start


@pytest.fixture
def proxy(start_proxy, provider):
    return start_proxy(provider)
