import asyncio
import json

import httpx2
import pytest
from apps.shop_models import Script, pydantic_ai_model
from openai import AsyncOpenAI
from pydantic_ai import Agent, BinaryContent, ModelMessagesTypeAdapter, ModelRetry, RunContext
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.models.test import TestModel
from pydantic_ai.providers.openai import OpenAIProvider

import foldmem
from foldmem.integrations.pydantic_ai import FoldmemHistory


def order(number: int) -> dict:
    if number == 13:
        raise ModelRetry("no such order")
    return {"order": number, "history": f"scanned {number} " * 150}


def shop(script, *arguments, **options):
    return Agent(pydantic_ai_model(script), tools=[order], capabilities=[FoldmemHistory(*arguments, **options)])


def ask(agent, *arguments, **options):
    return asyncio.run(agent.run(*arguments, **options))


def test_a_resent_history_is_stored_once_and_stays_whole_for_the_app(app):
    script, history = Script(), []
    agent = shop(script, budget=3_000, memory=app)
    for number in range(10, 20):
        result = ask(agent, f"Where is order {number}?", message_history=history)
        history = ModelMessagesTypeAdapter.validate_json(result.all_messages_json())
    assert len(history) == len(app.session(result.conversation_id).turns()) == 40
    assert "foldmem-" not in result.all_messages_json().decode()
    assert "folded turns" in script.requests[-1][0]
    assert max(len("".join(texts)) for texts in script.requests) // 4 < 3_000
    assert [hit.marks for hit in app.search('"no such order"', role="tool")] == [("failed",)]


def test_an_edited_history_becomes_a_branch(memory):
    agent = shop(script := Script(), "chat")
    first = ask(agent, "Hello").all_messages()
    ask(agent, "Fly to Oslo", message_history=first)
    ask(agent, "Fly to Rome", message_history=first)
    assert script.requests[-1] == ["Hello", "Fine.", "Fly to Rome"]
    assert memory.search("Oslo")[0].marks == ("rewound",)


def test_one_agent_serves_many_users(app):
    agent = shop(Script(), "chat", user=lambda ctx: ctx.deps, memory=app)
    ask(agent, "I am allergic to peanuts", deps="alice")
    assert ask(agent, 'Call remember {"text": "I am allergic to peanuts"}', deps="alice").output.startswith(
        "Remembered"
    )
    assert "peanuts" in ask(agent, 'Call search_memory {"query": "allergic"}', deps="alice").output
    assert "peanuts" not in ask(agent, 'Call search_memory {"query": "allergic"}', deps="bob").output
    with pytest.raises(foldmem.BadInput, match="returned"):
        ask(agent, "Hello", deps=None)


def test_a_provider_gets_the_prompts_and_the_pins_and_the_images_after_a_fold(memory):
    bodies = []

    def respond(request):
        bodies.append(json.loads(request.content))
        choice = {"index": 0, "message": {"role": "assistant", "content": "Fine."}, "finish_reason": "stop"}
        fields = {"id": "1", "object": "chat.completion", "created": 1, "model": "gpt-chat", "choices": [choice]}
        return httpx2.Response(200, json=fields)

    def today(ctx: RunContext[int]) -> str:
        return f"It is day {ctx.deps}."

    http = httpx2.AsyncClient(transport=httpx2.MockTransport(respond))
    client = AsyncOpenAI(api_key="none", base_url="http://127.0.0.1/v1", http_client=http)
    model = OpenAIChatModel("gpt-chat", provider=OpenAIProvider(openai_client=client))
    agent = Agent(model, system_prompt="Be brief.", instructions=today, capabilities=[FoldmemHistory("chat", 4_000)])
    memory.pin("Prices are in cents")
    history = []
    for day in range(12):
        history = ask(agent, f"story {day} " * 300, deps=day, message_history=history).all_messages()
    ask(agent, ["And this?", BinaryContent(b"png", media_type="image/png")], deps=99, message_history=history)

    sent = json.dumps(bodies[-1]["messages"])
    assert [sent.count(text) for text in ("Be brief.", "day 99", "Prices", "folded turns", "base64,cG5n")] == [1] * 5
    assert "day 11" not in sent
    assert len(memory.session("chat").turns()) == 26
    assert memory.session("chat").info.model == "gpt-chat"


def test_a_streamed_run_is_recorded(memory):
    async def main():
        agent = Agent(TestModel(call_tools=[], custom_output_text="Hi there"), capabilities=[FoldmemHistory("chat")])
        async with agent.run_stream("Hello") as stream:
            await stream.get_output()

    asyncio.run(main())
    assert [turn.text for turn in memory.session("chat").turns()] == ["Hello", "Hi there"]
