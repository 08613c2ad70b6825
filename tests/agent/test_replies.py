"""The agent sends replies back as they came. Its scripted server refuses what the provider would."""

import os
from itertools import count

import pytest
from scripted import Call, Reply

from foldmem.agent import models
from foldmem.core.turns import Message, ToolCall
from foldmem.integrations import pydantic_messages
from foldmem.machine.settings import Settings

MODELS = ["anthropic:claude-sonnet-5-5", "google:gemini-3.8-flash", "deepseek:deepseek-flash", "openrouter:a/b"]
RESPONSES = "openai:gpt-6.1-sol"


def page(number: int) -> str:
    """Read a page."""
    return f"page {number}\n" * 500


def thoughtful(steps):
    numbers = count(1)

    def script(request):
        if (number := next(numbers)) > steps:
            return Reply("Done.", thinking="That was all.")
        calls = [Call("page", {"number": number}), Call("page", {"number": -number})]
        return Reply("Reading on.", calls, thinking=f"Now page {number}.")

    return script


@pytest.fixture
def reasoner(scripted, monkeypatch):
    """An agent on a scripted server, which for `RESPONSES` stands in for OpenAI's own."""

    def on_responses(provider, model, key, url):
        from pydantic_ai.models.openai import OpenAIResponsesModel
        from pydantic_ai.providers.openai import OpenAIProvider

        return OpenAIResponsesModel(model, provider=OpenAIProvider(api_key=key, base_url=url))

    def make(script, model, **options):
        if model == RESPONSES:
            monkeypatch.setattr(models, "_openai_compatible_client", on_responses)
        return scripted(script, model, tools=[page], **options)

    return make


def second_request(reasoner, model):
    agent = reasoner(thoughtful(1), model)
    assert agent.run_sync("go").text == "Done."
    return agent.server.requests[1].body


def test_claude_s_blocks_keep_their_order(reasoner):
    blocks = second_request(reasoner, MODELS[0])["messages"][1]["content"]
    assert [block["type"] for block in blocks] == ["thinking", "text", "thinking", "tool_use", "thinking", "tool_use"]


def test_openai_s_items_keep_their_ids_and_phases(reasoner):
    items = [item for item in second_request(reasoner, RESPONSES)["input"] if "id" in item]
    assert [item["type"] for item in items[1::2]] == ["message", "function_call", "function_call"]
    assert [item["type"] for item in items[::2]] == ["reasoning"] * 3
    assert items[1]["phase"] == "commentary"


def test_gemini_s_signature_on_text_goes_back(reasoner):
    agent = reasoner(thoughtful(0), MODELS[1])
    agent.run_sync("one"), agent.run_sync("two")
    assert "MARKgemi" in str(agent.server.requests[1].body["contents"][1])


@pytest.mark.parametrize(("model", "key"), [(MODELS[2], "reasoning_content"), (MODELS[3], "reasoning_details")])
def test_reasoning_beside_a_chat_message_goes_back(reasoner, model, key):
    (reply,) = [message for message in second_request(reasoner, model)["messages"] if message["role"] == "assistant"]
    assert "Now page 1." in str(reply[key])


@pytest.mark.parametrize("model", [*MODELS, RESPONSES])
def test_no_request_is_refused_after_a_fold(reasoner, model):
    agent = reasoner(thoughtful(12), model, budget=12_000)
    assert agent.run_sync("go").text == "Done."
    assert any(event.type == "folded" for event in agent.told)
    assert (len(agent.server.requests), agent.server.refusals) == (13, [])


def test_results_go_in_the_order_of_their_calls_whichever_finished_first():
    reply = Message("assistant", "", (ToolCall("slow", "page", {}), ToolCall("quick", "page", {})))
    results = [Message("tool", "ok", tool_call_id=call_id) for call_id in ("quick", "slow")]
    _, request = pydantic_messages.to_model_messages([reply, *results])
    assert [part.tool_call_id for part in request.parts] == ["slow", "quick"]


def test_a_session_moves_from_provider_to_provider(reasoner):
    for model in [*MODELS, RESPONSES, *MODELS[:2]]:
        assert reasoner(thoughtful(1), model, session="s").run_sync("go on").text == "Done."


@pytest.mark.parametrize("variable", ["OPENROUTER_API_KEY", "DEEPSEEK_API_KEY"])
def test_the_default_model_is_a_current_one_with_a_price(variable):
    os.environ[variable] = "none"
    model = models.ConfiguredModel(models.default_name(Settings()), Settings())
    assert model.has_price
    assert model.context_size >= 1_000_000
