from contextlib import ExitStack

import pytest
from scripted import ModelServer

from foldmem.conversation.append import NewTurn, append


@pytest.fixture
def told(memory):
    """Store a story in a session, and return its turns."""

    def tell(*pieces, session="one", into=memory):
        into.session(session, create=True)
        said = [NewTurn(message) for piece in pieces for message in piece]
        return append(into._namespace, session, said)

    return tell


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda script: stack.enter_context(ModelServer(script))
