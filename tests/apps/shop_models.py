"""One scripted shop assistant, as a model for each framework. Run with FRAMEWORK QUESTION, it answers once."""

import asyncio
import json
import os
import re
import runpy
import sys
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


class Script:
    """Looks orders up, and recalls an order by unfolding its way down from the map. It keeps each request's texts."""

    def __init__(self):
        self.requests = []

    def reply(self, texts, last_is_result):
        """Return a text, or the name and arguments of a call."""
        self.requests.append(texts)
        last = texts[-1]
        if not last_is_result:
            if number := re.fullmatch(r"Where is order (\d+)\?", last):
                return "order", {"number": int(number[1])}
            if call := re.fullmatch(r"Call (\w+) (.*)", last):
                return call[1], json.loads(call[2])
            if last == "Quote the first order.":
                return "unfold", {"handle": re.search(r"fold_[0-9a-f]+", "\n".join(texts))[0]}
            return "Fine."
        if last.startswith("order "):
            return f"It is on its way: {last.splitlines()[-1]}"
        if "too many to show" in last:
            return "unfold", {"handle": re.findall(r"fold_[0-9a-f]+", last)[1]}
        return last


def call_id():
    return f"call_{os.urandom(6).hex()}"


def reply_to_items(script, items):
    def text_of(item):
        content = item.get("output") or item.get("content") or item.get("arguments")
        return content if isinstance(content, str) else content[0]["text"]

    return script.reply([text_of(item) for item in items], "output" in items[-1])


def openai_agents_model(script):
    from agents import ModelResponse, Usage, set_tracing_disabled
    from agents.models.interface import Model
    from agents.testing import assistant_message, function_call

    set_tracing_disabled(True)

    class Scripted(Model):
        async def get_response(self, system_instructions, input, *_, **__):
            reply = reply_to_items(script, input)
            if isinstance(reply, str):
                return ModelResponse([assistant_message(reply, item_id=f"msg_{call_id()}")], Usage(), None)
            return ModelResponse([function_call(*reply, call_id=call_id())], Usage(), None)

        def stream_response(self, *_, **__):
            raise NotImplementedError

    return Scripted()


def pydantic_ai_model(script):
    from pydantic_ai import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
    from pydantic_ai.models.function import FunctionModel

    def respond(messages, info):
        script.messages, script.info = messages, info
        parts = [part for message in messages for part in message.parts if hasattr(part, "content")]
        reply = script.reply([str(part.content) for part in parts], isinstance(parts[-1], ToolReturnPart))
        return ModelResponse([TextPart(reply) if isinstance(reply, str) else ToolCallPart(*reply, call_id())])

    return FunctionModel(respond)


def langchain_model(script):
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.outputs import ChatGeneration, ChatResult

    class Scripted(BaseChatModel):
        _llm_type = "scripted"

        def bind_tools(self, tools, **_):
            script.tools = tools
            return self

        def _generate(self, messages, *_, **__):
            script.messages = messages
            reply = script.reply([str(message.text) for message in messages], messages[-1].type == "tool")
            if isinstance(reply, str):
                return ChatResult(generations=[ChatGeneration(message=AIMessage(reply))])
            calls = [{"name": reply[0], "args": reply[1], "id": call_id()}]
            return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=calls))])

    return Scripted()


def bare_client_model(script):
    import httpx2
    from openai import OpenAI

    def respond(request):
        reply = reply_to_items(script, json.loads(request.content)["input"])
        if isinstance(reply, str):
            text = {"type": "output_text", "text": reply, "annotations": []}
            item = {"type": "message", "id": f"msg_{call_id()}", "role": "assistant", "content": [text]}
        else:
            item = {"type": "function_call", "call_id": call_id(), "name": reply[0], "arguments": json.dumps(reply[1])}
        return httpx2.Response(200, json={"object": "response", "output": [item]})

    http = httpx2.Client(transport=httpx2.MockTransport(respond))
    return OpenAI(api_key="none", base_url="http://127.0.0.1/v1", http_client=http)


def example(framework, script):
    """Return a function that puts a question to the framework's example."""
    answer = runpy.run_path(str(EXAMPLES / f"{framework}_shop.py"))["answer"]
    model = globals()[f"{framework}_model"](script)

    def ask(question):
        result = answer(question, model)
        return result if isinstance(result, str) else asyncio.run(result)

    return ask


if __name__ == "__main__":
    print(example(sys.argv[1], Script())(sys.argv[2]))
