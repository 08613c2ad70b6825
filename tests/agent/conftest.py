from contextlib import ExitStack

import pytest
from scripted import ModelServer

from foldmem.agent import Agent, failures


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setattr(failures, "FIRST_DELAY_SECONDS", 0.001)
    with ExitStack() as stack:
        yield lambda script: stack.enter_context(ModelServer(script, enforces_rules=True))


@pytest.fixture
def scripted(serve, memory):
    """An agent on a scripted server. It has `server`, and the events that it `told`."""

    def make(script, model="m", **options):
        server = serve(script)
        agent = Agent(model, base_url=server.url + "/v1" * (not model.startswith("google")), memory=memory, **options)
        agent.server, agent.told = server, []
        agent.subscribe(agent.told.append)
        return agent

    return make
