"""Making messages of content blocks, which most agents keep in Anthropic's shape or in one close to it."""

from typing import Any

from foldmem.activity.person import strip_tagged
from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields
from foldmem.core.text import to_json
from foldmem.core.turns import Message, Role
from foldmem.messages.parse import read_message
from foldmem.readers.content import has_content, joined
from foldmem.readers.lenient import listed, mapping, mappings, string

_OUTPUT_KEYS = ("output", "content", "contents", "diff")


def messages_in(role: Role, content: object, added_tags: tuple[str, ...] = ()) -> list[Message]:
    """Return a message for each tool result in the content, and then one for the rest, if there is any.

    `added_tags` are those in which the agent puts its own additions around a text. They are left out.
    """
    results = []
    other_blocks = []
    for index, block in enumerate(listed(content)):
        if mapping(block).get("type") == "tool_result":
            call_id = string(block.get("tool_use_id")) or f"call_{index}"
            results.append(result_of(call_id, block.get("content"), bool(block.get("is_error")), added_tags))
        else:
            other_blocks.append(block)
    rest = message_of(role, other_blocks, added_tags)
    return [*results, rest] if has_content(rest) else results


def message_of(role: Role, content: object, added_tags: tuple[str, ...] = ()) -> Message:
    """Return one message with all of the content. A block that is unknown or broken is kept in the text, as JSON."""
    whole = Message(role, "")
    for index, block in enumerate(listed(content)):
        try:
            piece = read_message({"role": role, "content": [_as_anthropic(block, index)]})[0]
        except BadInput:
            piece = Message(role, to_json(block))
        whole = joined(whole, piece._replace(text=strip_tagged(piece.text, added_tags)))
    return whole if role == "assistant" else whole._replace(tool_calls=())


def result_of(call_id: str, content: object, failed: bool = False, added_tags: tuple[str, ...] = ()) -> Message:
    """Return the result of a call."""
    return message_of("tool", content, added_tags)._replace(tool_call_id=call_id, is_error=failed)


def call_block(call_id: object, name: object, arguments: object) -> Fields:
    """Return the block of a call. Its arguments may be an object, or the JSON text of one."""
    return {"type": "tool_use", "id": call_id, "name": string(name) or "tool", "arguments": arguments or {}}


def chat_call_blocks(calls: object) -> list[Fields]:
    """Return the blocks of calls in OpenAI's shape, whose name and arguments may be under `function`."""
    blocks = []
    for call in mappings(calls):
        function = mapping(call.get("function")) or call
        blocks.append(call_block(call.get("id"), function.get("name"), function.get("arguments")))
    return blocks


def result_block(call_id: object, content: object, failed: bool) -> Fields:
    """Return the block of a call's result."""
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": failed}


def output_of(result: object) -> list[object]:
    """Return the content of a result that may be any JSON value.

    An object's main text comes as text, so that its lines stay lines. Any other fields that say something follow it.
    """
    fields = mapping(result)
    main_key = next((key for key in _OUTPUT_KEYS if key in fields), None)
    if not main_key:
        return listed(result)
    others = {key: value for key, value in fields.items() if key != main_key and value}
    return [*listed(fields[main_key]), *([to_json(others)] if others else [])]


def thinking_block(text: object) -> list[Fields]:
    """Return a list with the block of this reasoning, or an empty list if there is no reasoning."""
    return [{"type": "thinking", "thinking": text}] if string(text) else []


def binary_block(media_type: object, base64: object) -> Fields:
    """Return the block of an image or another file."""
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": base64}}


def _as_anthropic(block: Any, index: int) -> object:
    match block:
        case {"type": "toolCall"}:
            return call_block(block.get("id") or f"call_{index}", block.get("name"), block.get("arguments"))
        case {"type": "tool_use"}:
            return {**block, "id": block.get("id") or f"call_{index}"}
        case {"type": "think", "think": text} | {"type": "reasoning", "text": text}:
            return {"type": "thinking", "thinking": text}
        case {"type": "image", "data": data}:
            return binary_block(block.get("mimeType") or block.get("mediaType"), data)
        case {"type": "image", "source": {"mediaType": media_type, "data": data}}:
            return binary_block(media_type, data)
        case {"imageUrl": image_url}:
            return {"type": "image_url", "image_url": image_url}
    return block
