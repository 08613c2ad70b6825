"""OpenAI Responses."""

import json
import time
from collections.abc import Iterator

from scripted.rules import responses as rules
from scripted.rules.common import MARKS
from scripted.values import Call, Json, Message, Reply, Request, new_id, text_of

PATH = r"/responses$"


def read(path: str, body: Json) -> Request:
    items = [{"role": "user", "content": body["input"]}] if isinstance(body["input"], str) else body["input"]
    messages = [Message("system", body.get("instructions") or "")]
    for item in items:
        if item.get("type", "").endswith("call_output"):
            messages.append(Message("tool", text_of(item["output"])))
        elif "role" in item:
            messages.append(Message(item["role"].replace("developer", "system"), text_of(item.get("content"))))
    # Tools can also arrive in the middle of the conversation, as after a tool search.
    tools = [name for holder in [body, *items] for name in _names(holder)]
    return Request(body["model"], body.get("stream", False), [m for m in messages if m.text], tools, body)


def _names(holder: Json) -> Iterator[str]:
    for tool in holder.get("tools") or []:
        if tool["type"] == "namespace":
            yield from (f"{tool['name']}.{name}" for name in _names(tool))
        else:
            yield tool.get("name", tool["type"])


def whole(request: Request, reply: Reply) -> Json:
    content = [{"type": "output_text", "text": reply.text, "annotations": []}]
    message = {"type": "message", "id": new_id("msg"), "role": "assistant", "status": "completed", "content": content}
    output = [_item(call) for call in reply.calls]
    if reply.text:
        output.insert(0, message)
    if reply.search:
        search = {"type": "web_search_call", "id": new_id(MARKS["responses"]), "status": "completed"}
        output.insert(0, search | {"action": {"type": "search", "query": reply.search}})
    if reply.thinking:
        message["phase"] = "commentary" if reply.calls else "final_answer"
        output = [each for item in output for each in rules.after_reasoning(item, reply.thinking)]
    return {
        "object": "response",
        "id": new_id("resp"),
        "created_at": int(time.time()),
        "model": request.model,
        "status": "completed",
        "output": output,
        "usage": {
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
            "total_tokens": reply.input_tokens + reply.output_tokens,
        },
    }


def _item(call: Call) -> Json:
    namespace, _, name = call.name.rpartition(".")
    item = {"call_id": call.id, "name": name} | ({"namespace": namespace} if namespace else {})
    if isinstance(call.arguments, str):
        return item | {"type": "custom_tool_call", "id": new_id("ctc"), "input": call.arguments}
    return item | {"type": "function_call", "id": new_id("fc"), "arguments": json.dumps(call.arguments)}


def stream(request: Request, reply: Reply) -> Iterator[Json]:
    response = whole(request, reply)
    yield {"type": "response.created", "response": response | {"status": "in_progress", "output": [], "usage": None}}
    for index, item in enumerate(response["output"]):
        if item["type"] == "reasoning":
            yield from _stream_reasoning(index, item)
            continue
        place = {"output_index": index, "item_id": item["id"], "content_index": 0}
        empty, kind, delta = {
            "message": ({"content": []}, "output_text", reply.text),
            "function_call": ({"arguments": ""}, "function_call_arguments", item.get("arguments")),
            "custom_tool_call": ({"input": ""}, "custom_tool_call_input", item.get("input")),
        }[item["type"]]
        yield {"type": "response.output_item.added", "output_index": index, "item": item | empty}
        for part in item.get("content", []):
            yield {"type": "response.content_part.added", "part": part | {"text": ""}} | place
        yield {"type": f"response.{kind}.delta", "delta": delta} | place
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": response}


def _stream_reasoning(index: int, item: Json) -> Iterator[Json]:
    place = {"output_index": index, "item_id": item["id"], "summary_index": 0}
    yield {"type": "response.output_item.added", "output_index": index, "item": item | {"summary": []}}
    yield {"type": "response.reasoning_summary_part.added", "part": item["summary"][0]} | place
    yield {"type": "response.output_item.done", "output_index": index, "item": item}
