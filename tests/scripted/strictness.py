"""Refusing what providers refuse: a request that is too long, and tool calls and results that do not pair up."""

import json
from collections.abc import Callable

from scripted.values import Failure, Json, Request


def strict(script: Callable[[Request], object], context: int) -> Callable[[Request], object]:
    """A token is four bytes of the request's JSON, so escapes and field names count."""

    def answer(request: Request) -> object:
        if (tokens := tokens_of(request)) > context:
            return Failure(400, f"prompt is too long: {tokens} tokens > {context} maximum")
        if not _is_paired(request.body["messages"]):
            return Failure(400, "tool calls and tool results do not match")
        return script(request)

    return answer


def tokens_of(request: Request) -> int:
    return len(json.dumps(request.body, ensure_ascii=False).encode()) // 4


def _is_paired(messages: list[Json]) -> bool:
    waiting: list[str] = []
    for message in messages:
        blocks = message["content"] if isinstance(message.get("content"), list) else []
        answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        for call_id in [message["tool_call_id"]] if message["role"] == "tool" else answered:
            if call_id not in waiting:
                return False
            waiting.remove(call_id)
        if waiting and message["role"] != "tool":
            return False
        waiting += [call["id"] for call in message.get("tool_calls") or (b for b in blocks if b["type"] == "tool_use")]
    return not waiting
