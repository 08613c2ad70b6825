"""Reading the parts of a message's content, which differ little between OpenAI's two shapes and Anthropic's."""

import json
from binascii import b2a_base64
from collections.abc import Mapping
from typing import Any

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields, as_fields, from_base64, name_or_id, optional, required
from foldmem.core.skeleton import Block
from foldmem.core.text import quoted
from foldmem.core.turns import Attachment, Thinking, ToolCall
from foldmem.messages.text import fenced

# What SDKs and clients add on their own side. Cache marks go too, since only a few may be in one request.
CLIENT_KEYS = ("index", "parsed", "parsed_output", "parsed_arguments", "partial_json")
CACHE_KEYS = ("cache_control", "prompt_cache_breakpoint")

_TEXT_TYPES = ("text", "input_text", "output_text")
_PAYLOAD_KEYS = ("type", "source", "image_url", "file", "input_audio", "file_data", "file_url")


def as_parts(content: object) -> list[Fields]:
    """Return a message's content as a list of parts, whichever of its shorter forms it came in."""
    if content is None:
        return []
    if isinstance(content, str):
        return [_as_part(content)]
    if isinstance(content, list):
        return [_as_part(item) for item in content]
    raise BadInput(f'"content" is {quoted(content)}. Use text or a list of blocks.')


def read_parts(parts: list[Fields]) -> list[Block]:
    """Return a block for each part. Raise BadInput if one is malformed."""
    blocks: list[Block] = []
    call_count = 0
    previous: Fields = {}
    for part in parts:
        if part.get("type") == "tool_use":
            block = Block("call", read_call(part, call_count), other_fields(part, "type", "id", "name", "input"))
            call_count += 1
        else:
            block = _read_part(part)
        blocks.append(block._replace(gap="") if _is_split_by_citation(previous, part) else block)
        previous = part
    return blocks


def read_call(call: Fields, number: int) -> ToolCall:
    """Parse a tool call in any of the shapes, or as plain `name` and `input`. With no id, it gets its `number`."""
    inner = optional(call, "function", dict) or optional(call, "custom", dict) or call
    details = as_fields(inner, "a call")
    arguments = details.get("input", details.get("arguments", {}))
    if isinstance(arguments, str) and "arguments" in details:
        arguments = _parsed_if_valid(arguments or "{}")
    call_id = name_or_id(call, "id") or f"call_{number}"
    return ToolCall(call_id, required(details, "name", str), arguments)


def other_fields(fields: Fields, *known: str) -> Fields:
    """Return the fields that must go back beside the `known` ones. Nulls, and what a client added, are left out."""
    others = {}
    for key, value in fields.items():
        if value is not None and key not in known and key not in CLIENT_KEYS and key not in CACHE_KEYS:
            others[key] = as_json(value)
    return others


def as_json(value: Any) -> Any:
    """Return a value as an SDK would send it: its objects as dicts, at any depth, and bytes in base64."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_unset=True, by_alias=True)
    if isinstance(value, Mapping):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, bytes):
        return b2a_base64(value, newline=False).decode()
    if value is None or isinstance(value, str | int | float):
        return value
    return str(value)


def citations_in(fields: Fields) -> tuple[object, ...]:
    """Return the citations of a message or a part, under either provider's name for them."""
    for key in ("citations", "annotations"):
        citations = fields.get(key)
        if isinstance(citations, list):
            return tuple(citations)
    return ()


def read_file(part: Fields) -> Block | None:
    """Return the attachment in an `input_file` of OpenAI's Responses, or None if the part is no such file."""
    match part:
        case {"type": "input_file", "file_data": str(url)} | {"type": "input_file", "file_url": str(url)}:
            return Block("attachment", from_url(url, "application/pdf"), other_fields(part, *_PAYLOAD_KEYS))
    return None


def from_url(url: str, media_type: str) -> Attachment:
    """Return the attachment at a URL. A `data:` URL holds its bytes, and names its own media type."""
    if ";base64," not in url:
        return Attachment(media_type, url=url)
    header, _, data = url.partition(";base64,")
    return Attachment(header.removeprefix("data:"), from_base64(data))


def _as_part(item: object) -> Fields:
    if isinstance(item, str):
        return {"type": "text", "text": item}
    return as_fields(item, "a block")


def _read_part(part: Fields) -> Block:
    kind = part.get("type")
    if kind in _TEXT_TYPES:
        fields = other_fields(part, "type", "text", "citations", "annotations")
        return Block("text", required(part, "text", str), fields, citations=citations_in(part))
    if kind == "thinking":
        thought = Thinking(required(part, "thinking", str), optional(part, "signature", str) or "")
        return Block("thinking", thought, other_fields(part, "type", "thinking", "signature"))
    if kind == "redacted_thinking":
        thought = Thinking("", required(part, "data", str), encrypted=True)
        return Block("thinking", thought, other_fields(part, "type", "data"))
    nested = _with_nested_fields(part)
    if document := _text_document(nested):
        return Block("text", document, other_fields(part, "source"))
    if attachment := _attachment(nested):
        return Block("attachment", attachment, _options(nested))
    return Block("unknown", part)


def _options(part: Fields) -> Fields:
    """Return the options of an attachment, such as `detail` and `filename`, wherever its shape has them."""
    options = other_fields(part, *_PAYLOAD_KEYS)
    for key in ("image_url", "file"):
        if isinstance(part.get(key), dict):
            options |= other_fields(part[key], "url", "file_data")
    return options


def _parsed_if_valid(arguments: str) -> object:
    """Return the value of JSON text, or else the text itself. Models do write broken JSON, and the log keeps it."""
    try:
        return json.loads(arguments)
    except (ValueError, RecursionError):
        return arguments


def _is_split_by_citation(previous: Fields, part: Fields) -> bool:
    """Say whether two parts are one text. Anthropic cuts a reply wherever a citation starts or ends."""
    if previous.get("type") != "text" or part.get("type") != "text":
        return False
    return bool(citations_in(previous) or citations_in(part))


def _text_document(part: Fields) -> str | None:
    """Return a document of plain text inside a code block, so that its words never count as the user's."""
    match part:
        case {"type": "document", "source": {"type": "text", "data": str(text)}}:
            headings = [str(part[key]) for key in ("title", "context") if part.get(key)]
            return fenced("\n\n".join([*headings, text]))
    return None


def _attachment(part: Fields) -> Attachment | None:
    match part:
        case {"source": {"type": "base64", "media_type": str(media_type), "data": str(data)}}:
            return Attachment(media_type, from_base64(data))
        case {"type": "document", "source": {"url": str(url)}} | {"file": {"file_data": str(url)}}:
            return from_url(url, "application/pdf")
        case {"source": {"url": str(url)}} | {"image_url": {"url": str(url)}} | {"image_url": str(url)}:
            return from_url(url, "image/*")
        case {"input_audio": {"data": str(data), "format": str(audio_format)}}:
            return Attachment(f"audio/{audio_format}", from_base64(data))
    return None


def _with_nested_fields(part: Fields) -> Fields:
    """Return the part with the keys of its inner objects in lower case too, so that a pattern can match them."""
    nested = dict(part)
    for key, value in part.items():
        if isinstance(value, dict):
            nested[key] = as_fields(value, key)
    return nested
