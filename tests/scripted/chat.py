"""OpenAI chat completions."""

import json
import time
from collections.abc import Iterator

from scripted.rules import chat as rules
from scripted.values import Call, Json, Message, Reply, Request, new_id, text_of

PATH = r"/chat/completions$"


def read(path: str, body: Json) -> Request:
    messages = [Message(m["role"].replace("developer", "system"), text_of(m.get("content"))) for m in body["messages"]]
    tools = [tool["function"]["name"] for tool in body.get("tools", [])]
    return Request(body["model"], body.get("stream", False), [m for m in messages if m.text], tools, body)


def whole(request: Request, reply: Reply) -> Json:
    message: Json = {"role": "assistant", "content": reply.text or None}
    if reply.thinking and "/" in request.model:  # OpenRouter's names have one.
        detail = {"type": "reasoning.text", "text": reply.thinking, "signature": rules.sign(reply.thinking)}
        message |= {"reasoning": reply.thinking, "reasoning_details": [detail | {"format": "unknown", "index": 0}]}
    elif reply.thinking:
        message["reasoning_content"] = reply.thinking
    if reply.calls:
        message["tool_calls"] = [_call(call) for call in reply.calls]
    return {
        "object": "chat.completion",
        "id": new_id("chatcmpl"),
        "created": int(time.time()),
        "model": request.model,
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if reply.calls else "stop"}],
        "usage": {
            "prompt_tokens": reply.input_tokens,
            "completion_tokens": reply.output_tokens,
            "total_tokens": reply.input_tokens + reply.output_tokens,
        },
    }


def _call(call: Call) -> Json:
    if call.is_custom:
        return {"type": "custom", "id": call.id, "custom": {"name": call.name, "input": call.arguments}}
    return {"type": "function", "id": call.id, "function": {"name": call.name, "arguments": json.dumps(call.arguments)}}


def stream(request: Request, reply: Reply) -> Iterator[Json | str]:
    completion = whole(request, reply)
    [choice] = completion["choices"]
    calls = choice["message"].pop("tool_calls", [])
    chunk = completion | {"object": "chat.completion.chunk", "usage": None}
    for delta in [choice["message"], *({"tool_calls": [call | {"index": i}]} for i, call in enumerate(calls))]:
        yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    yield chunk | {"choices": [], "usage": completion["usage"]}
    yield "[DONE]"
