"""Anthropic Messages."""

import json
from collections.abc import Iterator

from scripted.rules import anthropic as rules
from scripted.rules.common import MARKS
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
    steps = [[{"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments}] for c in reply.calls]
    if reply.text:
        steps.insert(0, [{"type": "text", "text": reply.text}])
    if reply.search:
        steps.insert(0, _search(reply.search))
    thinking = [{"type": "thinking", "thinking": reply.thinking}] if reply.thinking else []
    content = [block for step in steps for block in thinking + step]  # Claude thinks before each thing that it does.
    return {
        "type": "message",
        "id": new_id("msg"),
        "role": "assistant",
        "model": request.model,
        "content": rules.signed(request.body, content) if thinking else content,
        "stop_reason": "tool_use" if reply.calls else "end_turn",
        "usage": {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens},
    }


def _search(query: str) -> list[Json]:
    call_id = new_id(MARKS["anthropic"])
    source = {"url": f"https://example.com/{call_id}", "title": "A page"}
    page = source | {"type": "web_search_result", "encrypted_content": MARKS["anthropic"] * 40}
    citation = source | {"type": "web_search_result_location", "cited_text": "It", "encrypted_index": call_id}
    return [
        {"type": "server_tool_use", "id": call_id, "name": "web_search", "input": {"query": query}},
        {"type": "web_search_tool_result", "tool_use_id": call_id, "content": [page]},
        {"type": "text", "text": "Found it.", "citations": [citation]},
    ]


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
