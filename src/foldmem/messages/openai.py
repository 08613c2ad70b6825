"""Rendering messages in the shape of OpenAI's chat completions."""

from typing import Any

from foldmem.core.text import to_json
from foldmem.core.turns import Attachment, Message, ToolCall
from foldmem.messages.attachments import base64_of, placeholder, text_with_placeholders

_AUDIO_FORMATS = {"audio/wav": "wav", "audio/mp3": "mp3", "audio/mpeg": "mp3"}


def message(source: Message) -> dict[str, Any]:
    """Return one message as an item for the `messages` of a request."""
    rendered: dict[str, Any] = {"role": source.role, "content": _content(source)}
    if source.tool_calls:
        rendered["tool_calls"] = [_tool_call(call, source) for call in source.tool_calls]
    if source.role == "tool":
        rendered["tool_call_id"] = source.tool_call_id
    return rendered


def _content(source: Message) -> str | list[dict[str, Any]]:
    if not source.attachments:
        return source.text
    if source.role != "user":  # Only a user's message may carry more than text.
        return text_with_placeholders(source)
    return [{"type": "text", "text": source.text}, *map(_attachment_part, source.attachments)]


def _tool_call(call: ToolCall, source: Message) -> dict[str, Any]:
    rendered = {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": to_json(call.input)}}
    signatures = (source.meta or {}).get("extra_content")  # Gemini signs a call, and wants the signature back.
    if isinstance(signatures, dict) and call.id in signatures:
        rendered["extra_content"] = signatures[call.id]
    return rendered


def _attachment_part(attachment: Attachment) -> dict[str, Any]:
    media_type = attachment.media_type
    url = attachment.url or f"data:{media_type};base64,{base64_of(attachment)}"
    if media_type.startswith("image/"):
        return {"type": "image_url", "image_url": {"url": url}}
    if attachment.data and media_type in _AUDIO_FORMATS:
        audio = {"data": base64_of(attachment), "format": _AUDIO_FORMATS[media_type]}
        return {"type": "input_audio", "input_audio": audio}
    if attachment.data and media_type == "application/pdf":
        return {"type": "file", "file": {"filename": "attachment.pdf", "file_data": url}}
    return {"type": "text", "text": placeholder(attachment)}
