"""Rendering messages as Gemini's contents, in the spelling of its Python SDK, which its REST API accepts too."""

import mimetypes
from collections.abc import Sequence
from typing import Any

from foldmem.core.skeleton import Block, joined_text
from foldmem.core.turns import Attachment, Message
from foldmem.messages.attachments import base64_of, placeholder
from foldmem.messages.portable import blocks_for, envelope_of, readable_text, split_system
from foldmem.messages.stand_ins import GEMINI_SIGNATURE, NO_TEXT, START

Json = dict[str, Any]

_DOCUMENTS_AND_IMAGES = ("application/pdf", "text/plain", "image/png", "image/jpeg", "image/webp")
_MEDIA_TYPES = (*_DOCUMENTS_AND_IMAGES, "image/heic", "image/heif", "audio/", "video/", "text/")


def request(messages: Sequence[Message]) -> Json:
    """Return the `contents` of a request, and a `config` with its system prompt if the messages start with any.

    A reply's calls are answered in one content that holds nothing else, and in their order.
    """
    system, rest = split_system(messages)
    results = {message.tool_call_id: message for message in rest if message.role == "tool"}
    contents: list[Json] = []
    for message in rest:
        if message.role == "tool":
            continue
        blocks = blocks_for(message, "gemini")
        role = "model" if message.role == "assistant" else "user"
        parts = [part for part in map(_part, blocks) if part] or [{"text": NO_TEXT}]
        if contents and role == contents[-1]["role"] == "model":  # Calls may only follow the user or a response.
            contents[-1]["parts"] += parts
        else:
            contents.append({"role": role, "parts": parts})
        if message.tool_calls:
            first_call = next(part for part in parts if "function_call" in part)
            first_call.setdefault("thought_signature", GEMINI_SIGNATURE)
            responses = [_response(block, results[block.value.id]) for block in blocks if block.kind == "call"]
            contents.append({"role": "user", "parts": responses})

    if contents and contents[0]["role"] == "model":
        contents.insert(0, {"role": "user", "parts": [{"text": START}]})
    if system:
        return {"config": {"system_instruction": "\n\n".join(map(readable_text, system))}, "contents": contents}
    return {"contents": contents}


def _part(block: Block) -> Json | None:
    fields = dict(block.fields)
    if block.kind == "call":
        fields.pop("has_id", None)
        return {"function_call": _identity(block) | {"args": block.value.input}} | fields
    if block.kind == "text" and (block.value or "thought_signature" in fields):
        return {"text": block.value} | fields
    if block.kind == "thinking" and fields.get("thought"):
        return {"text": block.value.text} | fields
    if block.kind == "attachment":
        return _attachment_part(block.value, _MEDIA_TYPES, fields) or {"text": placeholder(block.value)}
    if block.kind == "unknown":
        return dict(block.value) | fields
    return None


def _identity(call: Block) -> Json:
    """Return what names a call, in it and in its response. Gemini may give a call no id."""
    if call.fields.get("has_id") is False:
        return {"name": call.value.name}
    return {"id": call.value.id, "name": call.value.name}


def _response(call: Block, result: Message) -> Json:
    blocks = blocks_for(result, "gemini")
    fields: Json = envelope_of(blocks)
    key = str(fields.pop("key", "error" if result.is_error else "output"))
    content = [block for block in blocks if block.kind != "envelope"]
    is_structured = bool(content) and content[0].kind == "unknown"
    response = content.pop(0).value if is_structured else {}

    parts = []
    texts = [block for block in content if block.kind == "text"]
    for block in content:
        if block.kind == "unknown":
            parts.append(block.value)
        elif block.kind == "attachment":
            part = _attachment_part(block.value, _DOCUMENTS_AND_IMAGES, block.fields)
            if part and block.value.data:  # A response cannot refer to a URL.
                parts.append(part)
            else:
                texts.append(Block("text", placeholder(block.value)))
    if texts or not is_structured:
        response = response | {key: joined_text(texts)}
    if parts:
        fields["parts"] = parts
    return {"function_response": fields | _identity(call) | {"response": response}}


def _attachment_part(attachment: Attachment, accepted: tuple[str, ...], fields: Json) -> Json | None:
    media_type = attachment.media_type
    if media_type == "image/*":  # Gemini wants to be told, and OpenAI's and Anthropic's URLs do not say.
        media_type = mimetypes.guess_type(attachment.url.partition("?")[0])[0] or "image/jpeg"
    if not media_type.startswith(accepted) or media_type.endswith("*"):
        return None
    if attachment.url:
        return {"file_data": {"mime_type": media_type, "file_uri": attachment.url}} | fields
    return {"inline_data": {"mime_type": media_type, "data": base64_of(attachment)}} | fields
