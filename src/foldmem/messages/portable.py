"""Choosing which of a message's blocks a provider gets: its own as they came, and another's without what is private."""

import re
from collections.abc import Sequence

from foldmem.core.ids import make_id
from foldmem.core.skeleton import (
    Block,
    Shape,
    has_skeleton,
    joined_text,
    skeleton_of,
    usual_blocks,
    without_keys,
    without_opaque,
)
from foldmem.core.turns import Message, Role
from foldmem.messages.parts import CACHE_KEYS
from foldmem.messages.stand_ins import NO_TEXT, OTHERS_FILE


def blocks_for(message: Message, shape: Shape) -> list[Block]:
    """Return the blocks to send in this shape. Another provider's reasoning, fields and server tools are left out."""
    own_shape, blocks = skeleton_of(message)
    if own_shape == shape:
        return [_without_cache_marks(block) for block in blocks]
    if not has_skeleton(message):
        return usual_blocks(message._replace(thinking=()))

    files = []
    if {own_shape, shape} == {"chat", "responses"}:  # OpenAI's two APIs share their uploaded files.
        files = [_openai_file(file_id, shape) for file_id in map(_openai_file_id, blocks) if file_id]
        blocks = [block for block in blocks if not _openai_file_id(block)]
    text = _readable_text(blocks, message.role)
    if not (text.strip() or files or message.tool_calls or message.attachments or message.role == "tool"):
        text = NO_TEXT
    return usual_blocks(message._replace(text=text, thinking=())) + files


def readable_text(message: Message) -> str:
    """Return the message's text as any provider may read it, without server tools, signatures or ids of files."""
    if not has_skeleton(message):
        return message.text
    return _readable_text(skeleton_of(message).blocks, message.role)


def envelope_of(blocks: Sequence[Block]) -> dict[str, object]:
    """Return the fields that a message as a whole came with."""
    fields = {}
    for block in blocks:
        if block.kind == "envelope":
            fields.update(block.fields)
    return fields


def split_system(messages: Sequence[Message]) -> tuple[list[Message], list[Message]]:
    """Return the system messages at the start, and the rest."""
    count = 0
    while count < len(messages) and messages[count].role == "system":
        count += 1
    return list(messages[:count]), list(messages[count:])


def valid_id(call_id: str, max_chars: int) -> str:
    """Return a call's id, or a hash of it if it is too long or has characters that some providers reject."""
    if re.fullmatch(r"[A-Za-z0-9_-]+", call_id) and len(call_id) <= max_chars:
        return call_id
    return make_id("call", call_id)


def valid_name(name: str) -> str:
    """Return a tool's name in the characters that every provider accepts."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name) or "_"


def _readable_text(blocks: Sequence[Block], role: Role) -> str:
    readable = []
    for block in blocks:
        if block.kind == "text":
            readable.append(block)
        elif block.kind == "unknown" and isinstance(block.value.get("refusal"), str):
            readable.append(Block("text", block.value["refusal"]))
        elif block.kind == "unknown" and role != "assistant":  # In a reply, it is a server tool's or the like.
            is_file = _is_uploaded_file(block.value)
            readable.append(Block("text", OTHERS_FILE) if is_file else Block("unknown", without_opaque(block.value)))
    return joined_text(readable)


def _is_uploaded_file(part: dict[str, object]) -> bool:
    match part:
        case {"source": {"file_id": _}} | {"file": {"file_id": _}} | {"type": _, "file_id": _} | {"file_data": dict()}:
            return True
    return False


def _openai_file_id(block: Block) -> str | None:
    if block.kind != "unknown":
        return None
    match block.value:
        case {"type": "file", "file": {"file_id": str(file_id)}} | {"type": "input_file", "file_id": str(file_id)}:
            return file_id
    return None


def _openai_file(file_id: str, shape: Shape) -> Block:
    if shape == "chat":
        return Block("unknown", {"type": "file", "file": {"file_id": file_id}})
    return Block("unknown", {"type": "input_file", "file_id": file_id})


def _without_cache_marks(block: Block) -> Block:
    if block.kind == "unknown" and "type" in block.value:
        return block._replace(value=without_keys(block.value, CACHE_KEYS))
    return block
