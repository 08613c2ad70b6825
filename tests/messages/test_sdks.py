"""Each provider's own SDK takes a window's keyword arguments, and `extend` takes what that SDK returns."""

import pytest
from anthropic import Anthropic
from google import genai
from openai import OpenAI
from scripted import Call, ModelServer, Reply
from scripted.shapes import answering

CALL = Call("read", {"path": "a"}, "c1")


def ask(shape, url, window):
    if shape == "anthropic":
        with Anthropic(api_key="none", base_url=url) as client:
            return client.messages.create(model="m", max_tokens=99, **window.anthropic(cache=True))
    if shape == "gemini":
        with genai.Client(api_key="none", http_options={"base_url": url}) as client:
            return client.models.generate_content(model="m", **window.gemini())
    with OpenAI(api_key="none", base_url=f"{url}/v1") as client:
        if shape == "responses":
            return client.responses.create(model="m", **window.responses())
        return client.chat.completions.create(model="m", messages=window.messages)


@pytest.mark.parametrize("first", ["anthropic", "chat", "gemini", "responses"])
def test_a_conversation_moves_from_sdk_to_sdk(session, first):
    order = [first, first, "anthropic", "chat", "gemini", "responses", first]
    reply = Reply("Let me look.", [CALL], thinking="Which file?", search="tides")
    session.capture("user", "go")
    with ModelServer(lambda _: reply, enforces_rules=True) as server:
        for shape in order:
            response = ask(shape, server.url, session.window(32_000, system="Be brief."))
            session.extend([response, answering(shape, CALL, "ok")])
    assert [turn.role for turn in session.turns()] == ["user", *["assistant", "tool"] * len(order)]
    assert all(request.messages[0] == ("system", "Be brief.") for request in server.requests)
    assert "skip_thought_signature_validator" in str(server.requests[4].body)
