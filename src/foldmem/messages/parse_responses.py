"""Parsing the items of OpenAI's Responses API that are not messages: reasoning, calls, their outputs and the rest."""

from foldmem.core.fields import Fields, as_role, list_of_objects, name_or_id, required
from foldmem.core.skeleton import Block, is_opaque, with_blocks
from foldmem.core.turns import Message, Thinking, ToolCall
from foldmem.messages.parts import CLIENT_KEYS, as_parts, from_url, other_fields, read_call, read_file, read_parts

# The built-in tools that the caller runs. For each type of call: the key of its input, and the type of its output.
BUILT_IN_CALLS = {
    "apply_patch_call": ("operation", "apply_patch_call_output"),
    "computer_call": ("action", "computer_call_output"),
    "local_shell_call": ("action", "local_shell_call_output"),
    "shell_call": ("action", "shell_call_output"),
    "tool_search_call": ("arguments", "tool_search_output"),
}
PLAIN_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_OUTPUTS = (*PLAIN_OUTPUTS, *(output for _, output in BUILT_IN_CALLS.values()))
# The types of a message and of its parts. One of these without a role is the caller's mistake, and is reported.
_NO_ITEMS = (
    *("message", "text", "input_text", "output_text", "thinking", "redacted_thinking", "tool_use", "tool_result"),
    *("image", "image_url", "input_image", "document", "file", "input_file"),
)


def is_item(fields: Fields) -> bool:
    """Say whether this is such an item. One with a role and content is a message like any other."""
    kind = fields.get("type")
    if not isinstance(kind, str) or kind in _NO_ITEMS:
        return False
    return "role" not in fields or (kind == "additional_tools" and "content" not in fields)


def read_item(item: Fields) -> Message:
    """Return an item as a tool's result, or as a piece of a reply. Raise BadInput if it is malformed."""
    if _is_callers(item) and item["type"] in _OUTPUTS:
        return _output(item)
    role = as_role(item.get("role") or "assistant")
    return with_blocks(Message(role, ""), "responses", _blocks(item))


def _is_callers(item: Fields) -> bool:
    """Say whether the caller runs the item's tool. A search for tools may run on either side."""
    return not item["type"].startswith("tool_search") or item.get("execution") == "client"


def _blocks(item: Fields) -> list[Block]:
    kind = item["type"]
    if kind == "reasoning":
        return _reasoning(item)
    if kind in ("function_call", "custom_tool_call"):
        call = read_call(item | {"id": item.get("call_id")}, 0)
        fields = other_fields(item, "call_id", "name", "arguments", "input")
        if kind == "function_call":
            del fields["type"]
        return [Block("call", call, fields)]
    if kind in BUILT_IN_CALLS and _is_callers(item):
        input_key, _ = BUILT_IN_CALLS[kind]
        call = ToolCall(required(item, "call_id", str), kind.removesuffix("_call"), item.get(input_key) or {})
        return [Block("call", call, other_fields(item, "call_id", input_key))]
    return _unknown(item)


def _reasoning(item: Fields) -> list[Block]:
    blocks = [Block("envelope", fields=other_fields(item, "summary", "content"))]
    for part in list_of_objects(item, "summary") + list_of_objects(item, "content"):
        blocks.append(Block("thinking", Thinking(required(part, "text", str)), other_fields(part, "text")))
    return blocks


def _unknown(item: Fields) -> list[Block]:
    """Return an item as a line of the text. What nobody could read there, or search for, is kept out of it."""
    opaque = {key: value for key, value in item.items() if is_opaque(item, key)}
    readable = {key: value for key, value in item.items() if key not in opaque and key not in CLIENT_KEYS}
    if item["type"] == "image_generation_call" and item.get("result"):
        url = f"data:image/{item.get('output_format') or 'png'};base64,{readable.pop('result')}"
        return [Block("item", readable, opaque), Block("attachment", from_url(url, "image/*"), {"key": "result"})]
    return [Block("item", readable, opaque)]


def _output(item: Fields) -> Message:
    id_key = "id" if item["type"] == "local_shell_call_output" else "call_id"
    call_id = name_or_id(item, "call_id") or name_or_id(item, id_key)
    message = Message("tool", "", tool_call_id=call_id, is_error=item.get("status") == "failed")
    fields = other_fields(item, id_key, "call_id", "output")
    match item:
        case {"type": "function_call_output" | "custom_tool_call_output"}:
            del fields["type"]  # It follows from the call's.
            parts = as_parts(item.get("output"))
            blocks = [read_file(part) or block for part, block in zip(parts, read_parts(parts), strict=True)]
        case {"output": str(text)}:
            blocks = [Block("text", text)]
        case {"output": {"image_url": str(url)} as screenshot}:
            blocks = [Block("attachment", from_url(url, "image/*"), other_fields(screenshot, "image_url"))]
        case _:
            key = "tools" if "tools" in item else "output"
            fields.pop(key, None)
            blocks = [Block("unknown", other_fields({key: item.get(key)}))]
    envelope = [Block("envelope", fields=fields)] if fields else []
    return with_blocks(message, "responses", envelope + blocks)
