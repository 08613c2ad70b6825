"""Rendering messages as the items of OpenAI's Responses API."""

from collections.abc import Iterator, Sequence
from typing import Any

from foldmem.core.skeleton import Block, joined_text, skeleton_of
from foldmem.core.text import to_json
from foldmem.core.turns import Attachment, Message
from foldmem.messages.attachments import IMAGE_TYPES, base64_of, placeholder, url_of
from foldmem.messages.openai import custom_input
from foldmem.messages.parse_responses import BUILT_IN_CALLS
from foldmem.messages.portable import blocks_for, envelope_of, readable_text, split_system, valid_id, valid_name
from foldmem.messages.thinking import without_unbound_reasoning

Json = dict[str, Any]

MAX_ID_CHARS = 64
_CALLS_THAT_NEED_AN_ID = ("computer_call", "local_shell_call")


def request(messages: Sequence[Message]) -> Json:
    """Return the `input` of a request, and its `instructions` if the messages start with any system prompt."""
    system, rest = split_system(messages)
    items = [item for message in system for item in _unknown_items(blocks_for(message, "responses"))]
    for own_items in items_by_message(rest):
        items += own_items

    instructions = "\n\n".join(filter(None, map(readable_text, system)))
    items = _without_broken_links(items)
    return {"instructions": instructions, "input": items} if instructions else {"input": items}


def items_by_message(messages: Sequence[Message]) -> Iterator[list[Json]]:
    """Yield the items of each message in turn."""
    results = {message.tool_call_id: message for message in messages if message.role == "tool"}
    call_types: dict[str, str] = {}
    for message in messages:
        if message.role == "assistant":
            reply = _reply(message, results)
            call_types |= {str(item["call_id"]): str(item.get("type")) for item in reply if "call_id" in item}
            yield reply
        elif message.role == "tool":
            yield [_output(message, call_types)]
        else:
            yield _said(message)


def _said(message: Message) -> list[Json]:
    blocks = blocks_for(message, "responses")
    if items := _unknown_items(blocks):
        return items
    return [{"role": message.role, "content": _content(blocks)}]


def _unknown_items(blocks: list[Block]) -> list[Json]:
    return [block.value | block.fields for block in blocks if block.kind == "item"]


def _content(blocks: list[Block]) -> str | list[Json]:
    """Return what a user or a tool said: one text, or a list of parts if there is more to it."""
    if not any(block.kind in ("attachment", "unknown") for block in blocks):
        return joined_text(blocks)
    parts = []
    for block in blocks:
        if block.kind == "text" and block.value:
            parts.append({"type": "input_text", "text": block.value})
        elif block.kind == "attachment":
            parts.append(_attachment_part(block.value, block.fields))
        elif block.kind == "unknown":
            parts.append(block.value)
    return parts


def _attachment_part(attachment: Attachment, options: Json) -> Json:
    if attachment.media_type in IMAGE_TYPES:
        return {"type": "input_image", "image_url": url_of(attachment), "detail": "auto"} | options
    if attachment.media_type != "application/pdf" and "filename" not in options:
        return {"type": "input_text", "text": placeholder(attachment)}
    if attachment.url:
        return {"type": "input_file", "file_url": attachment.url} | options
    return {"type": "input_file", "filename": "attachment.pdf", "file_data": url_of(attachment)} | options


def _reply(message: Message, results: dict[str | None, Message]) -> list[Json]:
    blocks = blocks_for(message, "responses")
    if not all(_can_go_as_it_came(block, results) for block in blocks if block.kind == "call"):
        blocks = blocks_for(without_unbound_reasoning(message), "responses")

    items: list[Json] = []
    for block in blocks:
        if block.kind == "envelope" and block.fields.get("type") == "reasoning":
            items.append(block.fields | {"summary": []})
        elif block.kind == "envelope":
            items.append(block.fields | {"type": "message", "role": "assistant", "content": []})
        elif block.kind == "thinking":
            _add_thought(items, block)
        elif block.kind == "call":
            items.append(_call(block, _can_go_as_it_came(block, results)))
        elif block.kind == "item":
            items.append(block.value | block.fields)
        elif block.kind == "attachment" and items and items[-1].get("type") == "image_generation_call":
            items[-1]["result"] = base64_of(block.value)
        elif block.kind in ("text", "unknown", "attachment"):
            _add_to_message(items, block)
    return [_finished(item) for item in items if item.get("type") != "message" or item["content"]]


def _add_thought(items: list[Json], block: Block) -> None:
    if not items or items[-1].get("type") != "reasoning":
        return
    key = "content" if block.fields.get("type") == "reasoning_text" else "summary"
    items[-1][key] = [*items[-1].get(key, ()), block.fields | {"text": block.value.text}]


def _add_to_message(items: list[Json], block: Block) -> None:
    if not items or items[-1].get("type") != "message":
        items.append({"type": "message", "role": "assistant", "content": []})
    if block.kind == "unknown":
        items[-1]["content"].append(block.value)
    elif block.kind == "attachment":
        items[-1]["content"].append({"type": "output_text", "text": placeholder(block.value), "annotations": []})
    elif block.value or "id" in items[-1]:
        text = {"type": "output_text", "text": block.value, "annotations": list(block.citations)}
        items[-1]["content"].append(block.fields | text)


def _finished(item: Json) -> Json:
    """Return a reply's message in the short form if it has no id, since the long one requires an id and a status."""
    if item.get("type") != "message":
        return item
    if "id" in item:
        return {"status": "completed"} | item
    texts = [str(part.get("text") or part.get("refusal") or "") for part in item["content"]]
    phase = {"phase": item["phase"]} if "phase" in item else {}
    return {"role": "assistant", "content": "\n".join(texts)} | phase


def _can_go_as_it_came(call: Block, results: dict[str | None, Message]) -> bool:
    """Say whether a call can keep its type. A built-in tool's output has a form that a stand-in or a clip lacks."""
    kind = str(call.fields.get("type"))
    if kind not in BUILT_IN_CALLS:
        return True
    if kind in _CALLS_THAT_NEED_AN_ID and "id" not in call.fields:
        return False
    _, output_type = BUILT_IN_CALLS[kind]
    result = results.get(call.value.id)
    blocks = skeleton_of(result).blocks if result else []
    kinds = [block.kind for block in blocks]
    takes_text = kind in ("apply_patch_call", "local_shell_call")
    has_content = takes_text or kinds[1:] in (["unknown"], ["attachment"])
    return has_content and envelope_of(blocks).get("type") == output_type


def _call(block: Block, keeps_type: bool) -> Json:
    call_id, name, arguments = block.value
    fields = block.fields if keeps_type else {}
    item = fields | {"call_id": valid_id(call_id, MAX_ID_CHARS)}
    kind = str(fields.get("type"))
    if kind in BUILT_IN_CALLS:
        input_key, _ = BUILT_IN_CALLS[kind]
        return item | {input_key: arguments} if arguments else item
    if kind == "custom_tool_call":
        return item | {"name": name, "input": custom_input(arguments)}
    return item | {"type": "function_call", "name": valid_name(name), "arguments": to_json(arguments)}


def _output(message: Message, call_types: dict[str, str]) -> Json:
    call_id = valid_id(message.tool_call_id or "", MAX_ID_CHARS)
    call_type = call_types.get(call_id, "function_call")
    blocks = blocks_for(message, "responses")
    fields = envelope_of(blocks)
    if call_type in BUILT_IN_CALLS:
        id_key = "id" if call_type == "local_shell_call" else "call_id"
        return fields | {id_key: call_id} | _built_in_output(blocks)
    if "type" in fields:  # It answers a built-in tool, whose call goes as a function's.
        fields = {}
        blocks = blocks_for(message, "")
    return fields | {"type": f"{call_type}_output", "call_id": call_id, "output": _content(blocks)}


def _built_in_output(blocks: list[Block]) -> Json:
    last = blocks[-1]
    if last.kind == "unknown":
        return dict(last.value)
    if last.kind == "attachment":
        return {"output": last.fields | {"image_url": url_of(last.value)}}
    return {"output": joined_text(blocks)}


def _without_broken_links(items: list[Json]) -> list[Json]:
    """Leave out reasoning that no item of the model's follows, and a server's output or caller that has no call."""
    kept: list[Json] = []
    call_ids = set()
    for item in items:
        kind = str(item.get("type"))
        call_id = str(item.get("call_id"))
        is_output = kind.endswith("_output")
        if is_output or item.get("role") in ("user", "system"):
            _drop_last_reasoning(kept)
        if is_output and item.get("call_id") and call_id not in call_ids:
            continue
        match item:
            case {"caller": {"caller_id": str(caller_id)}} if caller_id not in call_ids:
                del item["caller"]
        call_ids.add(call_id)
        kept.append(item)
    _drop_last_reasoning(kept)
    return kept


def _drop_last_reasoning(items: list[Json]) -> None:
    while items and items[-1].get("type") == "reasoning":
        items.pop()
