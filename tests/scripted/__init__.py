"""A model server on loopback that speaks four providers' protocols and answers from a script.

with ModelServer([Reply(calls=[Call("search", {"query": "rounding"})]), "Half-up."]) as server:
    ...  # Point a client at server.url, or at server.url + "/v1" for OpenAI's two protocols.
assert "half-up" in server.requests[-1].result
"""

from scripted.server import ModelServer
from scripted.strictness import strict
from scripted.values import Call, Failure, Message, Reply, Request

__all__ = ["Call", "Failure", "Message", "ModelServer", "Reply", "Request", "strict"]
