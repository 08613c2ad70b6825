"""Anthropic Messages."""

import json
from collections.abc import Iterator

from scripted.values import Json, Message, Reply, Request, new_id, text_of

PATH = r"/messages$"


def read(path: str, body: Json) -> Request:
    messages = [Message("system", text_of(body.get("system")))]
    for message in body["messages"]:
        content = message["content"]
        blocks = content if isinstance(content, list) else []
        messages += [Message("tool", text_of(b.get("content"))) for b in blocks if b["type"] == "tool_result"]
        messages.append(Message(message["role"], text_of(content)))
    tools = [tool["name"] for tool in body.get("tools", [])]
    return Request(body["model"], body.get("stream", False), [m for m in messages if m.text], tools, body)


def whole(request: Request, reply: Reply) -> Json:
    text = [{"type": "text", "text": reply.text}] if reply.text else []
    thinking = [{"type": "thinking", "thinking": reply.thinking, "signature": reply.thinking[::-1]}]
    calls = [{"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments} for c in reply.calls]
    return {
        "type": "message",
        "id": new_id("msg"),
        "role": "assistant",
        "model": request.model,
        "content": thinking * bool(reply.thinking) + text + calls,
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens},
    }


def stream(request: Request, reply: Reply) -> Iterator[Json]:
    message = whole(request, reply)
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        elif block["type"] == "thinking":
            empty, delta = {"signature": ""}, {"type": "signature_delta", "signature": block["signature"]}
        else:
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
    yield {"type": "message_stop"}
