"""Convert between foldmem's messages and those of pydantic-ai, the library that talks to providers.

A provider may attach an id and details of its own to each part of a reply, and need them back in later requests, in
the same order. The reply's skeleton keeps them.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import groupby
from typing import Any, Literal

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic_ai import messages as ai
from pydantic_core import to_json

from foldmem.core.errors import BadInput
from foldmem.core.fields import parse_json
from foldmem.core.skeleton import Block, has_skeleton, skeleton_of, with_blocks
from foldmem.core.turns import Attachment, Message, Thinking, ToolCall
from foldmem.messages.attachments import placeholder
from foldmem.messages.parts import as_json
from foldmem.messages.portable import blocks_for, readable_text
from foldmem.messages.stand_ins import NO_TEXT
from foldmem.messages.thinking import without_unbound_reasoning

_ENCRYPTED_THINKING_ID = "redacted_thinking"
# What pydantic-ai reads from earlier responses. The first tells it that Claude has had to drop stale thinking.
_RESPONSE_DETAILS = ("input_transformations", "container_id")
_URL_KINDS: dict[str, type[ai.ImageUrl | ai.AudioUrl | ai.VideoUrl]] = {
    "image": ai.ImageUrl,
    "audio": ai.AudioUrl,
    "video": ai.VideoUrl,
}


def to_model_messages(
    window: Sequence[Message], originals: Callable[[Message], Sequence[ai.ModelRequestPart]] = lambda _: ()
) -> list[ai.ModelMessage]:
    """Return a window as pydantic-ai's messages. System messages are left out, since they are sent as instructions.

    The user's messages and the tool results between two replies become one request. `originals` returns the parts
    that such a message was made from, if the caller still has them.
    """
    tool_names = _tool_names_by_call_id(window)
    conversation = [message for message in window if message.role != "system"]
    converted: list[ai.ModelMessage] = []
    for is_reply, messages in groupby(conversation, key=lambda message: message.role == "assistant"):
        if is_reply:
            converted.extend(map(_to_response, messages))
        else:
            parts: list[ai.ModelRequestPart] = []
            for message in _in_order_of_calls(messages, tool_names):
                parts += originals(message) or [_to_request_part(message, tool_names)]
            converted.append(ai.ModelRequest(parts))
    return converted


def from_response(response: ai.ModelResponse, meta: dict[str, Any]) -> Message:
    """Return a model's response as an assistant's message. Its `meta` adds what the provider needs back."""
    blocks: list[Block] = []
    for part in response.parts:
        blocks.append(_from_part(part, blocks))
    details = response.provider_details or {}
    if kept := {key: as_json(details[key]) for key in _RESPONSE_DETAILS if details.get(key)}:
        blocks.insert(0, Block("envelope", fields=kept))
    reply = with_blocks(Message("assistant", ""), "agent", blocks)
    return reply._replace(meta=meta | {"provider": response.provider_name} | (reply.meta or {}))


def from_request_part(part: ai.ModelRequestPart) -> Message | None:
    """Return what a user or a tool said in a request's part, or None for a part that only steers the run."""
    match part:
        case ai.UserPromptPart(content=str(text)):
            return Message("user", text)
        case ai.UserPromptPart():
            return _with_content(Message("user", ""), part.content)
        case ai.ToolReturnPart():
            result = Message("tool", "", tool_call_id=part.tool_call_id, is_error=part.outcome != "success")
            return _with_content(result, [part.model_response_str(), *part.files])
        case ai.RetryFeedbackPart():
            return Message("user", part.model_response())
    return None


def _with_content(message: Message, content: Iterable[ai.UserContent]) -> Message:
    texts = []
    attachments = []
    for item in content:
        match item:
            case str(text) | ai.TextContent(content=text):
                texts.append(text)
            case ai.BinaryContent():
                attachments.append(Attachment(item.media_type, item.data))
            case ai.FileUrl():
                attachments.append(Attachment(_media_type_of(item), url=item.url))
            case ai.CachePoint():
                pass
            case _:
                texts.append(to_json(item, serialize_unknown=True).decode())
    return message._replace(text="\n".join(texts), attachments=tuple(attachments))


def _media_type_of(file: ai.FileUrl) -> str:
    try:
        return file.media_type
    except ValueError:  # Its address has no extension that tells.
        return "image/*" if isinstance(file, ai.ImageUrl) else "application/octet-stream"


def _from_part(part: ai.ModelResponsePart, earlier: Sequence[Block]) -> Block:
    match part:
        case ai.TextPart():
            follows_text = bool(earlier) and earlier[-1].kind == "text"
            return Block("text", part.content, _provider_fields(part), gap="" if follows_text else "\n\n")
        case ai.ThinkingPart():
            return _from_thinking_part(part)
        case ai.ToolCallPart():
            call_id = part.tool_call_id
            earlier_ids = [block.value.id for block in earlier if block.kind == "call"]
            if call_id in earlier_ids:  # Some servers give several calls the same id.
                call_id = f"{call_id}_{len(earlier_ids)}"
            return Block("call", ToolCall(call_id, part.tool_name, _parse_arguments(part.args)), _provider_fields(part))
    return Block("envelope", fields={"part": _part_adapter().dump_python(part, mode="json", exclude_none=True)})


def _from_thinking_part(part: ai.ThinkingPart) -> Block:
    """Keep a signature with its text. Encrypted reasoning is kept apart, since it outlives a change to the text."""
    fields = _provider_fields(part)
    is_signed_text = (part.provider_details or {}).get("type") == "reasoning.text"
    if part.signature and part.provider_name != "anthropic" and not is_signed_text:
        return Block("thinking", Thinking(part.content), fields | {"encrypted_content": part.signature})
    return Block("thinking", Thinking(part.content, part.signature or "", part.id == _ENCRYPTED_THINKING_ID), fields)


def _provider_fields(part: ai.TextPart | ai.ThinkingPart | ai.ToolCallPart) -> dict[str, Any]:
    fields = {"id": part.id, "provider_details": as_json(part.provider_details)}
    return {key: value for key, value in fields.items() if value}


@cache
def _part_adapter() -> TypeAdapter[ai.ModelResponsePart]:
    """Return what writes and reads the kinds of part that we do not know, such as a server tool's."""
    return TypeAdapter(ai.ModelResponsePart, config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))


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


def _in_order_of_calls(messages: Iterable[Message], call_ids: Iterable[str]) -> list[Message]:
    """Put results first, in their calls' order. They are stored as they finish, and Gemini pairs them by position."""
    places: dict[str | None, int] = {call_id: place for place, call_id in enumerate(call_ids)}
    return sorted(messages, key=lambda message: places[message.tool_call_id] if message.role == "tool" else len(places))


def _to_response(reply: Message) -> ai.ModelResponse:
    provider, blocks = _own_blocks(reply)
    parts: list[ai.ModelResponsePart] = []
    details = {}
    for block in blocks:
        if block.kind != "envelope":
            parts.append(_to_part(block, provider))
        elif "part" in block.fields:
            with suppress(ValidationError):  # Another version of pydantic-ai may have written it.
                parts.append(_part_adapter().validate_python(block.fields["part"]))
        else:
            details = block.fields
    return ai.ModelResponse(parts, provider_name=provider, provider_details=details or None)


def _own_blocks(reply: Message) -> tuple[str | None, list[Block]]:
    """Return a reply's provider and blocks. If the agent did not get it, those are only what any provider takes."""
    shape, blocks = skeleton_of(reply)
    if shape != "agent":
        return None, blocks_for(reply, "agent")
    provider = (reply.meta or {}).get("provider")
    has_text_without_id = any(block.kind == "text" and not block.fields.get("id") for block in blocks)
    if provider == "openai" and has_text_without_id and not has_skeleton(reply):
        # The first release kept no id for text, and OpenAI refuses reasoning without the item that followed it.
        blocks = skeleton_of(without_unbound_reasoning(reply)).blocks
    return provider, blocks


def _to_part(block: Block, provider: str | None) -> ai.ModelResponsePart:
    value = block.value
    fields: dict[str, Any] = {key: block.fields.get(key) for key in ("id", "provider_details")}
    fields["provider_name"] = provider
    if block.kind == "thinking":
        signature = value.signature or block.fields.get("encrypted_content")
        return ai.ThinkingPart(value.text, signature=signature, **fields)
    if block.kind == "call":
        return ai.ToolCallPart(value.name, value.input, value.id, **fields)
    return ai.TextPart(placeholder(value) if block.kind == "attachment" else block.text, **fields)


def _to_request_part(message: Message, tool_names: Mapping[str, str]) -> ai.ModelRequestPart:
    text = readable_text(message)
    if message.role == "tool":
        call_id = message.tool_call_id or ""
        outcome: Literal["failed", "success"] = "failed" if message.is_error else "success"
        return ai.ToolReturnPart(tool_names[call_id], text or "(no output)", call_id, outcome=outcome)
    if not message.attachments:
        return ai.UserPromptPart(text)
    return ai.UserPromptPart([text or NO_TEXT, *map(_to_media, message.attachments)])


def _to_media(attachment: Attachment) -> ai.UserContent:
    if attachment.url:
        url_kind = _URL_KINDS.get(attachment.media_type.partition("/")[0], ai.DocumentUrl)
        return url_kind(attachment.url)
    return ai.BinaryContent(attachment.data, media_type=attachment.media_type)
