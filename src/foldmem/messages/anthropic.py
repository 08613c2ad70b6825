"""Messages in the shape of Anthropic's Messages API."""

import re
from collections.abc import Sequence
from itertools import groupby, takewhile
from typing import Any

from foldmem.core.ids import make_id
from foldmem.core.turns import Attachment, Message, Thinking
from foldmem.messages.openai import base64, left_out

Block = dict[str, Any]

_IMAGES = ("image/jpeg", "image/png", "image/gif", "image/webp", "image/*")


def request(parts: Sequence[Message]) -> dict[str, Any]:
    """Roles alternate, from the user. Tool results and any later system message speak as the user."""
    system = [part.text for part in takewhile(lambda part: part.role == "system", parts)]
    messages = [
        {"role": "assistant" if by_assistant else "user", "content": [b for part in run for b in _blocks(part)]}
        for by_assistant, run in groupby(parts[len(system) :], key=lambda part: part.role == "assistant")
    ]
    if messages and messages[0]["role"] == "assistant":
        messages.insert(0, {"role": "user", "content": _text("(start)")})
    return {"system": "\n\n".join(system), "messages": messages} if system else {"messages": messages}


def _blocks(part: Message) -> list[Block]:
    if part.role == "assistant":
        # Thinking without a signature, as other providers' is, would be rejected.
        thinking = [_thinking(thought) for thought in part.thinking if thought.signature]
        calls = [{"type": "tool_use", "id": _id(c.id), "name": c.name, "input": c.input} for c in part.tool_calls]
        return [*thinking, *_text("\n".join([part.text, *map(left_out, part.attachments)])), *calls]
    content = [*_text(part.text), *map(_attachment, part.attachments)]
    if part.role != "tool":
        return content
    result: Block = {"type": "tool_result", "tool_use_id": _id(part.tool_call_id or "")}
    result["content"] = content if part.attachments else part.text
    return [result | {"is_error": True} if part.is_error and content else result]


def _text(text: str) -> list[Block]:
    return [{"type": "text", "text": text}] if text.strip() else []


def _id(call_id: str) -> str:
    return call_id if re.fullmatch(r"[A-Za-z0-9_-]+", call_id) else make_id("call", call_id)


def _thinking(thought: Thinking) -> Block:
    if thought.encrypted:
        return {"type": "redacted_thinking", "data": thought.signature}
    return {"type": "thinking", "thinking": thought.text, "signature": thought.signature}


def _attachment(item: Attachment) -> Block:
    if item.media_type not in (*_IMAGES, "application/pdf"):
        return {"type": "text", "text": left_out(item)}
    inline = {"type": "base64", "media_type": item.media_type, "data": base64(item)}
    source = {"type": "url", "url": item.url} if item.url else inline
    return {"type": "image" if item.media_type in _IMAGES else "document", "source": source}
