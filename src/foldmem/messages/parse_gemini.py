"""Parsing Gemini's contents, in the spelling of its REST API or of its Python SDK."""

import re

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields, as_role, from_base64, name_or_id, optional, required
from foldmem.core.skeleton import Block, with_blocks
from foldmem.core.text import quoted
from foldmem.core.turns import Attachment, Message, Thinking, ToolCall
from foldmem.messages.parts import as_json, other_fields
from foldmem.messages.stand_ins import GEMINI_SIGNATURE

_URL_SAFE_TO_STANDARD = str.maketrans("-_", "+/")  # The SDK writes the first kind of base64, and the API the second.
_GOOGLES_OWN_HOST = "generativelanguage.googleapis.com"


def is_content(fields: Fields) -> bool:
    """Say whether this is one of Gemini's contents."""
    return "parts" in fields and not any(key in fields for key in ("content", "tool_calls", "function_call"))


def read_content(content: Fields) -> list[Message]:
    """Return a message for each function's response in the content, and one for the rest, or raise BadInput."""
    given_role = content.get("role") or "user"
    role = "assistant" if given_role == "model" else as_role(given_role)
    results = []
    blocks: list[Block] = []
    for value in optional(content, "parts", list) or []:
        part = _part_fields(value)
        if "function_response" in part:
            results.append(_result(_snake_case_fields(part["function_response"])))
        else:
            blocks.append(_block(part, sum(block.kind == "call" for block in blocks)))
    if results and not blocks:
        return results

    if role == "assistant":  # A reply's text may be cut anywhere, even inside a word.
        for index in range(1, len(blocks)):
            if blocks[index - 1].kind == blocks[index].kind == "text":
                blocks[index] = blocks[index]._replace(gap="")
    return [*results, with_blocks(Message("user" if role == "tool" else role, ""), "gemini", blocks)]


def _part_fields(value: object) -> Fields:
    if isinstance(value, str):
        return {"text": value}
    part = _snake_case_fields(value)
    if part.get("thought_signature") == GEMINI_SIGNATURE:
        del part["thought_signature"]
    return part


def _snake_case_fields(value: object) -> Fields:
    """Return an object's own keys in the SDK's spelling, without its nulls. What is under them is left as it is."""
    fields = as_json(value)
    if not isinstance(fields, dict):
        raise BadInput(f"a part must be a JSON object, not {quoted(value)}.")
    snake_case = {}
    for key, item in fields.items():
        if item is not None:
            snake_case[re.sub(r"(?<=[a-z])([A-Z])", r"_\1", key).lower()] = item
    return snake_case


def _block(part: Fields, call_number: int) -> Block:
    if "function_call" in part:
        call = _snake_case_fields(part["function_call"])
        fields = other_fields(part, "function_call")
        call_id = name_or_id(call, "id")
        if not call_id:
            fields["has_id"] = False
        value = ToolCall(call_id or f"call_{call_number}", required(call, "name", str), call.get("args", {}))
        return Block("call", value, fields)
    if "text" in part and part.get("thought"):
        return Block("thinking", Thinking(required(part, "text", str)), other_fields(part, "text"))
    if "text" in part:
        return Block("text", required(part, "text", str), other_fields(part, "text"))
    if attachment := _attachment(part):
        return Block("attachment", attachment, other_fields(part, "inline_data", "file_data"))
    signature = {"thought_signature": part.pop("thought_signature", None)}
    if not part:
        return Block("text", "", other_fields(signature))
    return Block("unknown", part, other_fields(signature))


def _attachment(part: Fields) -> Attachment | None:
    """Return the part's bytes, or its file if anyone can fetch that. An uploaded file is only Gemini's to read."""
    if "inline_data" in part:
        blob = _snake_case_fields(part["inline_data"])
        data = from_base64(required(blob, "data", str).translate(_URL_SAFE_TO_STANDARD))
        return Attachment(required(blob, "mime_type", str), data)
    match _snake_case_fields(part.get("file_data", {})):
        case {"file_uri": str(url), "mime_type": str(media_type)}:
            if url.startswith("https://") and _GOOGLES_OWN_HOST not in url:
                return Attachment(media_type, url=url)
    return None


def _result(result: Fields) -> Message:
    """Return a function's response. If it is one text under one key, as most are, that is the message's text."""
    response = optional(result, "response", dict) or {}
    fields = other_fields(result, "id", "response", "parts")
    content = Block("unknown", response)
    match list(response.items()):
        case [(key, str(text))]:
            content = Block("text", text)
            if key not in ("output", "error"):
                fields["key"] = key
    call_id = name_or_id(result, "id")
    if call_id:
        fields.pop("name", None)  # Only without an id is it needed, to find the call.

    blocks = [Block("envelope", fields=fields)] if fields else []
    blocks.append(content)
    for part in optional(result, "parts", list) or []:
        blocks.append(_block(_part_fields(part), 0))
    message = Message("tool", "", tool_call_id=call_id, is_error=bool(response.get("error")))
    return with_blocks(message, "gemini", blocks)
