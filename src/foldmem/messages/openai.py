"""Messages in the shape of OpenAI's chat completions."""

from binascii import b2a_base64
from typing import Any

from foldmem.core.text import to_json
from foldmem.core.turns import Attachment, Message

_AUDIO_FORMATS = {"audio/wav": "wav", "audio/mp3": "mp3", "audio/mpeg": "mp3"}


def message(part: Message) -> dict[str, Any]:
    shaped: dict[str, Any] = {"role": part.role, "content": part.text}
    if part.attachments and part.role == "user":
        shaped["content"] = [{"type": "text", "text": part.text}, *map(_content_part, part.attachments)]
    elif part.attachments:  # Only a user's message may carry more than text.
        shaped["content"] = "\n".join([part.text, *map(left_out, part.attachments)])
    if part.tool_calls:
        extras = extras if isinstance(extras := (part.meta or {}).get("extra_content"), dict) else {}
        shaped["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": to_json(call.input)}}
            | ({"extra_content": extras[call.id]} if call.id in extras else {})
            for call in part.tool_calls
        ]
    if part.role == "tool":
        shaped["tool_call_id"] = part.tool_call_id
    return shaped


def base64(attachment: Attachment) -> str:
    return b2a_base64(attachment.data, newline=False).decode()


def left_out(attachment: Attachment) -> str:
    return f"[an attachment of type {attachment.media_type[:80]} cannot be shown here]"


def _content_part(item: Attachment) -> dict[str, Any]:
    url = item.url or f"data:{item.media_type};base64,{base64(item)}"
    if item.media_type.startswith("image/"):
        return {"type": "image_url", "image_url": {"url": url}}
    if item.data and item.media_type in _AUDIO_FORMATS:
        return {"type": "input_audio", "input_audio": {"data": base64(item), "format": _AUDIO_FORMATS[item.media_type]}}
    if item.data and item.media_type == "application/pdf":
        return {"type": "file", "file": {"filename": "attachment.pdf", "file_data": url}}
    return {"type": "text", "text": left_out(item)}
