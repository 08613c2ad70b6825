"""Rendering messages in the shape of Anthropic's Messages API."""

from collections.abc import Sequence
from typing import Any, Literal

from foldmem.core.errors import BadInput
from foldmem.core.skeleton import Block, skeleton_of
from foldmem.core.text import quoted
from foldmem.core.turns import Attachment, Message, Thinking
from foldmem.messages import anthropic_links
from foldmem.messages.attachments import IMAGE_TYPES, base64_of, placeholder
from foldmem.messages.portable import blocks_for, envelope_of, readable_text, split_system, valid_id, valid_name
from foldmem.messages.stand_ins import NO_RESULT, NO_TEXT, START
from foldmem.messages.thinking import is_from_anthropic

Json = dict[str, Any]
Cache = bool | Literal["5m", "1h"]

MAX_ID_CHARS = 256
# The end of this request, and of the one before: a mark finds an earlier one only if that is within 20 blocks.
MARKED_MESSAGES = 2


def request(messages: Sequence[Message], *, cache: Cache = False, is_folded: bool = False) -> Json:
    """Return the `messages` of a request, and its `system` if the messages start with any system prompt.

    The API wants the user and the assistant to take turns, starting with the user. So tool results and any later
    system message count as the user's, and neighbours with the same role are joined.
    """
    system, rest = split_system(messages)
    joined: list[Json] = []
    calls: dict[str | None, Json] = {}  # By id: the block of each call that may yet get a result.
    for message in rest:
        role = "assistant" if message.role == "assistant" else "user"
        if not joined or joined[-1]["role"] != role:
            joined.append({"role": role, "content": []})
        joined[-1]["content"] += _blocks(message, calls)

    if joined and joined[0]["role"] == "assistant":
        joined.insert(0, {"role": "user", "content": [_text_block(START)]})
    anthropic_links.drop_broken_server_calls(joined)
    if is_folded:
        anthropic_links.drop_broken_citations(joined)
    for each in joined:
        each["content"] = _in_valid_order(each["content"])

    arguments: Json = {"system": "\n\n".join(map(readable_text, system))} if system else {}
    arguments["messages"] = joined
    if cache:
        _set_cache_marks(arguments, cache)
    return arguments


def _blocks(message: Message, calls: dict[str | None, Json]) -> list[Json]:
    if message.role == "assistant":
        content = _reply_blocks(message)
        uses = [block for block in content if block.get("type") == "tool_use"]
        calls.update(zip([call.id for call in message.tool_calls], uses, strict=False))
        return content
    if message.role == "tool":
        return [_result_block(message, calls)]
    if message.tool_call_id in calls and message.text.startswith("<foldmem-"):
        # A later result of a call that was still running. Other providers get it as the user's, in a frame.
        unframed = "\n".join(message.text.split("\n")[1:-1])
        return [_result_block(message._replace(text=unframed), calls)]
    blocks = blocks_for(message, "anthropic" if message.role == "user" else "")
    return _content([block for block in blocks if block.kind != "thinking"])


def _reply_blocks(message: Message) -> list[Json]:
    shape, blocks = skeleton_of(message)
    if shape == "anthropic" or not is_from_anthropic(message):
        blocks = blocks_for(message, "anthropic")
    else:  # Its thinking is Claude's, and any fields are the agent's.
        blocks = [Block(block.kind, block.value) for block in blocks]
    for index, block in enumerate(blocks):
        if block.kind == "attachment":  # Only the user may send one.
            blocks[index] = Block("text", placeholder(block.value))
    return _content(blocks)


def _content(blocks: list[Block]) -> list[Json]:
    """Return the blocks that the API accepts. Blank text stays only beside other text, as between two citations."""
    has_words = any(block.kind == "text" and block.value.strip() for block in blocks)
    content = []
    for block in blocks:
        value = block.value
        if block.kind == "text" and value and has_words:
            content.append(_document(block) or _cited_text(block))
        elif block.kind == "thinking" and value.signature:  # The API rejects thinking without one.
            content.append(_thinking_block(value) | block.fields)
        elif block.kind == "call":
            call = {"id": valid_id(value.id, MAX_ID_CHARS), "name": valid_name(value.name), "input": value.input}
            content.append(block.fields | {"type": "tool_use"} | call)
        elif block.kind == "attachment":
            content.append(_attachment_block(value, block.fields))
        elif block.kind == "unknown":
            content.append(dict(value))
    return content


def _result_block(message: Message, calls: dict[str | None, Json]) -> Json:
    blocks = blocks_for(message, "anthropic")
    content = _content(blocks)
    call = calls.get(message.tool_call_id, {})
    block: Json = {
        "type": "tool_result",
        "tool_use_id": valid_id(message.tool_call_id or "", MAX_ID_CHARS),
        "content": content,
    }
    if len(content) <= 1 and all(each == _text_block(each.get("text", "")) for each in content):
        block["content"] = "".join(each.value for each in blocks if each.kind == "text")
    block |= envelope_of(blocks)
    if message.is_error and content and "status" not in block:  # The API rejects an error that is empty.
        block["is_error"] = True
    if message.text == NO_RESULT and "toolset_name" in call:
        block["toolset_name"] = call["toolset_name"]
    if block.get("status") != "running":
        calls.pop(message.tool_call_id, None)
    return block


def _in_valid_order(content: list[Json]) -> list[Json]:
    """Put a message's results first, and see that it is not empty and does not end in thinking."""
    content = sorted(content, key=lambda block: block.get("type") != "tool_result")
    if not content or content[-1].get("type") in ("thinking", "redacted_thinking"):
        content.append(_text_block(NO_TEXT))
    return content


def _text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def _cited_text(block: Block) -> Json:
    rendered = block.fields | _text_block(block.value)
    if block.citations:
        rendered["citations"] = [anthropic_links.with_title(citation) for citation in block.citations]
    return rendered


def _document(block: Block) -> Json | None:
    """Return a document of plain text, which the log has in a code block below its title and its context."""
    if block.fields.get("type") != "document":
        return None
    text = "\n".join(block.value.split("\n")[1:-2])
    for key in ("title", "context"):
        if block.fields.get(key):
            text = text.removeprefix(f"{block.fields[key]}\n\n")
    return block.fields | {"source": {"type": "text", "media_type": "text/plain", "data": text}}


def _thinking_block(thought: Thinking) -> Json:
    if thought.encrypted:
        return {"type": "redacted_thinking", "data": thought.signature}
    return {"type": "thinking", "thinking": thought.text, "signature": thought.signature}


def _attachment_block(attachment: Attachment, options: Json) -> Json:
    if attachment.media_type in IMAGE_TYPES:
        return {"type": "image", "source": _source(attachment)} | options
    if attachment.media_type == "application/pdf":
        return {"type": "document", "source": _source(attachment)} | options
    return _text_block(placeholder(attachment))


def _source(attachment: Attachment) -> Json:
    if attachment.url:
        return {"type": "url", "url": attachment.url}
    return {"type": "base64", "media_type": attachment.media_type, "data": base64_of(attachment)}


def _set_cache_marks(arguments: Json, cache: Cache) -> None:
    """Mark the system prompt and the user's last messages. That leaves one of the four marks for the caller's tools."""
    if cache not in (True, "5m", "1h"):
        raise BadInput(f'cache is {quoted(cache)}. Use True, or "1h" to keep the cache for an hour.')
    mark = {"type": "ephemeral"} if cache is True else {"type": "ephemeral", "ttl": cache}
    if "system" in arguments:
        arguments["system"] = [_text_block(arguments["system"]) | {"cache_control": mark}]
    from_user = [message for message in arguments["messages"] if message["role"] == "user"]
    for message in from_user[-MARKED_MESSAGES:]:
        message["content"][-1]["cache_control"] = mark
