"""Convert between foldmem's messages and those of pydantic-ai, the library that talks to providers.

A provider may attach an id and details of its own to its thinking and its tool calls, and need them back in later
requests. A reply keeps them in its `meta`, under "thinking" and "calls", as one `[id, details]` pair for each part.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, Literal

from pydantic_ai import messages as ai

from foldmem.core.errors import BadInput
from foldmem.core.fields import parse_json
from foldmem.core.turns import Attachment, Message, Thinking, ToolCall

_ENCRYPTED_THINKING_ID = "redacted_thinking"


def to_model_messages(window: Sequence[Message]) -> list[ai.ModelMessage]:
    """Return a window as pydantic-ai's messages. System messages are left out, since they are sent as instructions.

    The user's messages and the tool results between two replies become one request.
    """
    tool_names = _tool_names_by_call_id(window)
    conversation = [message for message in window if message.role != "system"]
    converted: list[ai.ModelMessage] = []
    for is_reply, messages in groupby(conversation, key=lambda message: message.role == "assistant"):
        if is_reply:
            converted.extend(map(_to_response, messages))
        else:
            parts = [_to_request_part(message, tool_names) for message in messages]
            converted.append(ai.ModelRequest(parts))
    return converted


def from_response(response: ai.ModelResponse, meta: dict[str, Any]) -> Message:
    """Return a model's response as an assistant's message. Its `meta` adds what the provider needs back."""
    thinking_parts = [part for part in response.parts if isinstance(part, ai.ThinkingPart)]
    meta = meta | {"provider": response.provider_name}
    _keep_provider_fields(meta, "thinking", thinking_parts)
    _keep_provider_fields(meta, "calls", response.tool_calls)
    return Message(
        "assistant",
        response.text or "",
        tool_calls=_from_call_parts(response.tool_calls),
        thinking=tuple(map(_from_thinking_part, thinking_parts)),
        meta=meta,
    )


def _keep_provider_fields(meta: dict[str, Any], key: str, parts: Sequence[ai.ThinkingPart | ai.ToolCallPart]) -> None:
    """Put each part's id and details in `meta[key]`, unless no part has any."""
    if any(part.id or part.provider_details for part in parts):
        meta[key] = [[part.id, part.provider_details] for part in parts]


def _provider_fields(meta: Mapping[str, Any], key: str, index: int) -> dict[str, Any]:
    """Return the keyword arguments that give a part back the id and details which `meta[key]` kept for it."""
    kept = meta.get(key, [])
    part_id, details = kept[index] if index < len(kept) else (None, None)
    return {"id": part_id, "provider_details": details, "provider_name": meta.get("provider")}


def _from_thinking_part(part: ai.ThinkingPart) -> Thinking:
    is_encrypted = part.id == _ENCRYPTED_THINKING_ID
    return Thinking(part.content, part.signature or "", is_encrypted)


def _from_call_parts(parts: Sequence[ai.ToolCallPart]) -> tuple[ToolCall, ...]:
    calls = []
    seen_ids = set()
    for index, part in enumerate(parts):
        call_id = part.tool_call_id
        if call_id in seen_ids:  # Some servers give several calls the same id.
            call_id = f"{call_id}_{index}"
        seen_ids.add(part.tool_call_id)
        calls.append(ToolCall(call_id, part.tool_name, _parse_arguments(part.args)))
    return tuple(calls)


def _parse_arguments(arguments: object) -> object:
    """Return a call's arguments as a JSON value. Text that is not JSON stays text, and the call later fails for it."""
    if not isinstance(arguments, str | None):
        return arguments
    try:
        return parse_json(arguments or "{}")
    except BadInput:
        return arguments


def _tool_names_by_call_id(window: Sequence[Message]) -> dict[str, str]:
    names = {}
    for message in window:
        for call in message.tool_calls:
            names[call.id] = call.name
    return names


def _to_response(reply: Message) -> ai.ModelResponse:
    meta = reply.meta or {}
    parts: list[ai.ModelResponsePart] = []
    for index, thinking in enumerate(reply.thinking):
        fields = _provider_fields(meta, "thinking", index)
        parts.append(ai.ThinkingPart(thinking.text, signature=thinking.signature or None, **fields))
    if reply.text:
        parts.append(ai.TextPart(reply.text))
    for index, call in enumerate(reply.tool_calls):
        fields = _provider_fields(meta, "calls", index)
        parts.append(ai.ToolCallPart(call.name, call.input, call.id, **fields))
    return ai.ModelResponse(parts, provider_name=meta.get("provider"))


def _to_request_part(message: Message, tool_names: Mapping[str, str]) -> ai.ModelRequestPart:
    if message.role == "tool":
        call_id = message.tool_call_id or ""
        outcome: Literal["failed", "success"] = "failed" if message.is_error else "success"
        return ai.ToolReturnPart(tool_names[call_id], message.text or "(no output)", call_id, outcome=outcome)
    if not message.attachments:
        return ai.UserPromptPart(message.text)
    return ai.UserPromptPart([message.text, *map(_to_media, message.attachments)])


def _to_media(attachment: Attachment) -> ai.UserContent:
    if attachment.url:
        return ai.ImageUrl(attachment.url)
    return ai.BinaryContent(attachment.data, media_type=attachment.media_type)
