"""Rendering messages in the shape of OpenAI's chat completions, with what other providers add to it."""

from collections.abc import Sequence
from typing import Any

from foldmem.core.ids import make_id
from foldmem.core.skeleton import Block, joined_text, skeleton_of
from foldmem.core.text import to_json
from foldmem.core.turns import Attachment, Message
from foldmem.messages.attachments import base64_of, placeholder, text_with_placeholders, url_of
from foldmem.messages.parse import MAX_CHAT_ID_CHARS
from foldmem.messages.portable import blocks_for, envelope_of, valid_name
from foldmem.messages.stand_ins import GEMINI_SIGNATURE

Json = dict[str, Any]

_AUDIO_FORMATS = {"audio/wav": "wav", "audio/mp3": "mp3", "audio/mpeg": "mp3"}


def messages(sources: Sequence[Message]) -> list[Json]:
    """Return the `messages` of a request."""
    rendered = []
    ids: dict[str | None, str] = {}  # The id that each call is sent with.
    has_reasoned = False
    for source in sources:
        each = message(source)
        for call, sent in zip(source.tool_calls, each.get("tool_calls", ()), strict=True):
            ids[call.id] = sent["id"]
        if source.role == "tool":
            each["tool_call_id"] = ids.get(source.tool_call_id, source.tool_call_id)
        has_reasoned = has_reasoned or "reasoning_content" in each
        if has_reasoned and source.tool_calls:
            each.setdefault("reasoning_content", "")  # DeepSeek wants it with every call, even with another model's.
        rendered.append(each)
    return rendered


def message(source: Message) -> Json:
    """Return one message as an item for the `messages` of a request."""
    blocks = blocks_for(source, "chat")
    rendered: Json = {"role": source.role, "content": _content(source, blocks)}
    if source.role == "assistant":
        rendered |= _reasoning(blocks)
    if source.tool_calls:
        is_own = skeleton_of(source).shape == "chat"
        rendered["tool_calls"] = [_tool_call(block, is_own) for block in blocks if block.kind == "call"]
    if source.role == "tool":
        rendered["tool_call_id"] = source.tool_call_id
    return rendered


def _content(source: Message, blocks: list[Block]) -> str | list[Json]:
    kinds = {block.kind for block in blocks}
    if source.role == "user" and kinds & {"attachment", "unknown"}:  # Only a user's message may carry files.
        return [part for part in map(_part, blocks) if part]
    if source.role == "assistant" and "unknown" in kinds:
        return [part for block in blocks if block.kind != "attachment" and (part := _part(block))]
    return text_with_placeholders(joined_text(blocks), source.attachments)


def _part(block: Block) -> Json | None:
    if block.kind == "text" and block.value:
        return {"type": "text", "text": block.value}
    if block.kind == "attachment":
        return _attachment_part(block.value, block.fields)
    if block.kind == "unknown":
        return dict(block.value)
    return None


def _reasoning(blocks: list[Block]) -> Json:
    """Return the fields that a reply came with beside its content and its calls."""
    fields: Json = envelope_of(blocks)
    for block in blocks:
        if block.kind == "thinking" and "key" in block.fields:
            fields[str(block.fields["key"])] = block.value.text
        elif block.kind == "detail":
            key = "summary" if block.fields.get("type") == "reasoning.summary" else "text"
            text = {} if block.value is None else {key: block.value}
            fields["reasoning_details"] = [*fields.get("reasoning_details", ()), block.fields | text]
    return fields


def _tool_call(block: Block, is_own: bool) -> Json:
    call_id, name, arguments = block.value
    if not is_own and len(call_id) > MAX_CHAT_ID_CHARS:
        call_id = make_id("call", call_id)
    if block.fields.get("type") == "custom":
        rendered: Json = {"id": call_id, "type": "custom", "custom": {"name": name, "input": custom_input(arguments)}}
    else:
        function = {"name": name if is_own else valid_name(name), "arguments": to_json(arguments)}
        rendered = {"id": call_id, "type": "function", "function": function}
    match block.fields:
        case {"extra_content": {"google": dict(google)} as extra}:  # The signature is gone if the call was changed.
            rendered["extra_content"] = extra | {"google": {"thought_signature": GEMINI_SIGNATURE} | google}
        case {"extra_content": extra}:
            rendered["extra_content"] = extra
    return rendered


def custom_input(arguments: object) -> str:
    """Return the free text of a call to a custom tool. A window wraps it in an object, for the other providers."""
    if isinstance(arguments, dict) and "input" in arguments:
        arguments = arguments["input"]
    return arguments if isinstance(arguments, str) else to_json(arguments)


def _attachment_part(attachment: Attachment, options: Json) -> Json:
    media_type = attachment.media_type
    if media_type.startswith("image/"):
        return {"type": "image_url", "image_url": {"url": url_of(attachment)} | options}
    if attachment.data and media_type in _AUDIO_FORMATS:
        audio = {"data": base64_of(attachment), "format": _AUDIO_FORMATS[media_type]}
        return {"type": "input_audio", "input_audio": audio}
    if attachment.data and (media_type == "application/pdf" or "filename" in options):
        return {"type": "file", "file": {"filename": "attachment.pdf", "file_data": url_of(attachment)} | options}
    return {"type": "text", "text": placeholder(attachment)}
