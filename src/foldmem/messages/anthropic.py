"""Rendering messages in the shape of Anthropic's Messages API."""

import re
from collections.abc import Sequence
from typing import Any

from foldmem.core.ids import make_id
from foldmem.core.turns import Attachment, Message, Thinking
from foldmem.messages.attachments import base64_of, placeholder, text_with_placeholders

Block = dict[str, Any]

_IMAGE_TYPES = ("image/jpeg", "image/png", "image/gif", "image/webp", "image/*")


def request(messages: Sequence[Message]) -> dict[str, Any]:
    """Return the `messages` of a request, and its `system` if the messages start with any system prompt.

    The API wants the user and the assistant to take turns, starting with the user. So tool results and any later
    system message count as the user's, and neighbours with the same role are joined.
    """
    system_texts = []
    joined: list[dict[str, Any]] = []
    for message in messages:
        if message.role == "system" and not joined:
            system_texts.append(message.text)
            continue
        role = "assistant" if message.role == "assistant" else "user"
        if not joined or joined[-1]["role"] != role:
            joined.append({"role": role, "content": []})
        joined[-1]["content"] += _blocks(message)

    if joined and joined[0]["role"] == "assistant":
        joined.insert(0, {"role": "user", "content": _text_blocks("(start)")})
    if system_texts:
        return {"system": "\n\n".join(system_texts), "messages": joined}
    return {"messages": joined}


def _blocks(message: Message) -> list[Block]:
    if message.role == "assistant":
        return _assistant_blocks(message)
    content = [*_text_blocks(message.text), *map(_attachment_block, message.attachments)]
    if message.role == "tool":
        return [_result_block(message, content)]
    return content


def _assistant_blocks(message: Message) -> list[Block]:
    # The API rejects thinking without a signature, and other providers' thinking has none.
    blocks = [_thinking_block(thought) for thought in message.thinking if thought.signature]
    blocks += _text_blocks(text_with_placeholders(message))
    for call in message.tool_calls:
        blocks.append({"type": "tool_use", "id": _valid_id(call.id), "name": call.name, "input": call.input})
    return blocks


def _result_block(message: Message, content: list[Block]) -> Block:
    block: Block = {
        "type": "tool_result",
        "tool_use_id": _valid_id(message.tool_call_id or ""),
        "content": content if message.attachments else message.text,
    }
    if message.is_error and content:  # The API rejects an error that is empty.
        block["is_error"] = True
    return block


def _text_blocks(text: str) -> list[Block]:
    """Return one block with the text, or none if it is blank, which the API rejects."""
    if not text.strip():
        return []
    return [{"type": "text", "text": text}]


def _thinking_block(thought: Thinking) -> Block:
    if thought.encrypted:
        return {"type": "redacted_thinking", "data": thought.signature}
    return {"type": "thinking", "thinking": thought.text, "signature": thought.signature}


def _attachment_block(attachment: Attachment) -> Block:
    if attachment.media_type in _IMAGE_TYPES:
        return {"type": "image", "source": _source(attachment)}
    if attachment.media_type == "application/pdf":
        return {"type": "document", "source": _source(attachment)}
    return {"type": "text", "text": placeholder(attachment)}


def _source(attachment: Attachment) -> Block:
    if attachment.url:
        return {"type": "url", "url": attachment.url}
    return {"type": "base64", "media_type": attachment.media_type, "data": base64_of(attachment)}


def _valid_id(call_id: str) -> str:
    """Return the id, or a hash of it if it has characters that the API rejects."""
    if re.fullmatch(r"[A-Za-z0-9_-]+", call_id):
        return call_id
    return make_id("call", call_id)
