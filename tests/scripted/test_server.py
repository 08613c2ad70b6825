import json
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from scripted import Call, Failure, ModelServer, Reply

SYSTEM = {"role": "system", "content": "Be brief."}
PROMPT = {"role": "user", "content": "Price of a café?"}

# The same conversation in each protocol.
BODIES = {
    "/v1/messages?beta=true": {
        "system": "Be brief.",
        "messages": [PROMPT, {"role": "user", "content": [{"type": "tool_result", "content": "3 €"}]}],
        "tools": [{"name": "search"}],
    },
    "/v1/chat/completions": {
        "messages": [SYSTEM, PROMPT, {"role": "assistant", "content": None}, {"role": "tool", "content": "3 €"}],
        "tools": [{"type": "function", "function": {"name": "search"}}],
    },
    "/v1/responses": {
        "instructions": "Be brief.",
        "input": [PROMPT, {"type": "function_call_output", "output": "3 €"}],
        "tools": [{"type": "function", "name": "search"}],
    },
    "/v1beta/models/small:generateContent": {
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "contents": [
            {"role": "user", "parts": [{"text": "Price of a café?"}]},
            {"role": "user", "parts": [{"functionResponse": {"response": {"output": "3 €"}}}]},
        ],
        "tools": [{"functionDeclarations": [{"name": "search"}]}],
    },
}


def post(server, path="/v1/chat/completions", streamed=False):
    body = BODIES[path] | {"model": "small", "stream": streamed}
    if streamed:
        path = path.replace("generateContent", "streamGenerateContent?alt=sse")
    with urlopen(server.url + path, json.dumps(body).encode(), timeout=10) as response:
        return response.read().decode()


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("path", BODIES)
def test_every_protocol_reads_the_same_request_and_sends_the_whole_reply(path, streamed):
    with ModelServer([Reply("Looking.", [Call("unfold", {"handle": "fold_1"})], input_tokens=987_654)]) as server:
        sent = post(server, path, streamed)

    [request] = server.requests
    assert request.messages == [("system", "Be brief."), ("user", "Price of a café?"), ("tool", "3 €")]
    assert (request.model, request.streamed, request.tools, request.result) == ("small", streamed, ["search"], "3 €")
    assert sent.startswith(("event: ", "data: ") if streamed else "{")
    assert all(piece in sent for piece in ("Looking.", "unfold", "fold_1", "987654"))


def test_a_script_can_be_a_function_of_the_request():
    with ModelServer(lambda request: request.prompt.upper()) as server:
        assert json.loads(post(server))["choices"][0]["message"]["content"] == "PRICE OF A CAFÉ?"


def test_answers_come_in_order_until_the_script_runs_out():
    with ModelServer([Failure(429, "Slow down.", {"Retry-After": "2"}), "Hello."]) as server:
        with pytest.raises(HTTPError, match="429") as refused:
            post(server)
        assert refused.value.headers["Retry-After"] == "2"
        assert "Hello." in post(server)
        with pytest.raises(HTTPError, match="400"):
            post(server)
