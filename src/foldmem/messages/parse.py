"""Parsing messages in OpenAI's and Anthropic's shapes, which differ too little to need two parsers."""

import json
from collections.abc import Iterable

from foldmem.core.errors import BadInput
from foldmem.core.fields import (
    Fields,
    as_fields,
    as_role,
    errors_located_at,
    from_base64,
    list_of_objects,
    name_or_id,
    optional,
    required,
)
from foldmem.core.text import quoted, to_json
from foldmem.core.turns import Attachment, Message, Role, Thinking, ToolCall
from foldmem.messages.text import fenced


def read_messages(values: Iterable[object]) -> list[Message]:
    """Return the messages of a conversation. An error names the position of the value that caused it."""
    messages = []
    for number, value in enumerate(values, 1):
        with errors_located_at(f"message {number}"):
            messages += read_message(value)
    return messages


def read_message(value: object) -> list[Message]:
    """Parse a provider's message, given as a dict or as its SDK's object. Raise BadInput if it is malformed.

    It may give several messages, since Anthropic packs tool results and the user's own words into one.
    """
    fields = as_fields(value, "a message")
    role = as_role(fields.get("role"))
    raw_calls = _raw_calls(fields)
    calls = tool_calls(raw_calls)
    audio = as_fields(fields.get("audio") or {}, '"audio"')
    content = fields.get("content") or optional(fields, "refusal", str) or optional(audio, "transcript", str)
    is_empty = not (content or calls or audio)
    if is_empty and "content" not in fields and isinstance(value, dict):  # An SDK's object leaves out a null.
        raise BadInput('"content" is missing. Add it, as text or a list of blocks.')

    results = []
    own_blocks = []
    for block in _as_blocks(content):
        if block.get("type") == "tool_result":
            results.append(_tool_result(block))
        else:
            own_blocks.append(block)
    message = _from_blocks(role, own_blocks)
    if results and not (message.text.strip() or message.tool_calls):
        # With no words it is no new request, so any attachments go with the last result.
        last = results.pop()
        return [*results, last._replace(attachments=last.attachments + message.attachments)]

    message = message._replace(
        tool_calls=message.tool_calls + calls,
        attachments=message.attachments + _recording(audio),
        meta=_meta([fields, *own_blocks], calls, raw_calls),
        tool_call_id=name_or_id(fields, "tool_call_id"),
        thinking=_reasoning(fields) or message.thinking,
        speaker=None if role == "tool" else optional(fields, "name", str),  # For a result, "name" is its tool's.
    )
    return [*results, message]


def tool_calls(calls: list[Fields]) -> tuple[ToolCall, ...]:
    """Parse tool calls in either provider's shape, or as plain `name` and `input`. One with no id is numbered."""
    return tuple(_tool_call(call, number) for number, call in enumerate(calls))


def _raw_calls(fields: Fields) -> list[Fields]:
    """Return the calls in OpenAI's `tool_calls`, and the one in its older `function_call`."""
    calls = list_of_objects(fields, "tool_calls")
    if fields.get("function_call"):
        return [*calls, as_fields(fields["function_call"], "a call")]
    return calls


def _tool_call(call: Fields, number: int) -> ToolCall:
    inner = optional(call, "function", dict) or optional(call, "custom", dict) or call
    details = as_fields(inner, "a call")
    arguments = details.get("input", details.get("arguments", {}))
    if isinstance(arguments, str) and "arguments" in details:
        arguments = _parsed_if_valid(arguments or "{}")
    call_id = name_or_id(call, "id") or f"call_{number}"
    return ToolCall(call_id, required(details, "name", str), arguments)


def _parsed_if_valid(arguments: str) -> object:
    """Return the value of JSON text, or else the text itself. Models do write broken JSON, and the log keeps it."""
    try:
        return json.loads(arguments)
    except (ValueError, RecursionError):
        return arguments


def _recording(audio: Fields) -> tuple[Attachment, ...]:
    if not audio.get("data"):
        return ()
    return (Attachment("audio/*", from_base64(required(audio, "data", str))),)


def _reasoning(fields: Fields) -> tuple[Thinking, ...]:
    """Return the thinking that some providers add to OpenAI's shape, under either of two names."""
    reasoning = fields.get("reasoning_content") or fields.get("reasoning")
    if not isinstance(reasoning, str):
        return ()
    return (Thinking(reasoning),)


def _meta(message_and_blocks: list[Fields], calls: tuple[ToolCall, ...], raw_calls: list[Fields]) -> Fields | None:
    """Return what is worth keeping beside a message's content: its citations, and the signatures of its calls."""
    meta: Fields = {}
    for fields in message_and_blocks:
        if citations := _citations(fields):
            meta.setdefault("citations", []).extend(citations)
    for call, raw_call in zip(calls, raw_calls, strict=True):
        if "extra_content" in raw_call:  # Gemini signs a call, and wants the signature back.
            meta.setdefault("extra_content", {})[call.id] = raw_call["extra_content"]
    return meta or None


def _citations(fields: Fields) -> list[object]:
    for key in ("citations", "annotations"):
        citations = fields.get(key)
        if isinstance(citations, list):
            return citations
    return []


def _as_blocks(content: object) -> list[Fields]:
    """Return a message's content as a list of blocks, whichever of its shorter forms it came in."""
    if content is None:
        return []
    if isinstance(content, str):
        return [_as_block(content)]
    if isinstance(content, list):
        return [_as_block(item) for item in content]
    raise BadInput(f'"content" is {quoted(content)}. Use text or a list of blocks.')


def _as_block(item: object) -> Fields:
    if isinstance(item, str):
        return {"type": "text", "text": item}
    return as_fields(item, "a block")


def _tool_result(block: Fields) -> Message:
    message = _from_blocks("tool", _as_blocks(block.get("content")))
    return message._replace(tool_call_id=name_or_id(block, "tool_use_id"), is_error=bool(block.get("is_error")))


def _from_blocks(role: Role, blocks: list[Fields]) -> Message:
    """Sort a message's blocks into its text, calls, thinking and attachments."""
    texts: list[str] = []
    calls = []
    thinking = []
    attachments = []
    previous: Fields = {}
    for block in blocks:
        kind = block.get("type")
        if _is_split_by_citation(previous, block):
            texts[-1] += required(block, "text", str)
        elif kind in ("text", "input_text", "output_text"):
            texts.append(required(block, "text", str))
        elif kind == "tool_use":
            calls.append(block)
        elif kind == "thinking":
            thinking.append(Thinking(required(block, "thinking", str), optional(block, "signature", str) or ""))
        elif kind == "redacted_thinking":
            thinking.append(Thinking("", required(block, "data", str), encrypted=True))
        elif document := _text_document(block):
            texts.append(document)
        elif attachment := _attachment(block):
            attachments.append(attachment)
        else:
            texts.append(to_json(block))  # A kind of block that we do not know is still kept.
        previous = block
    return Message(role, "\n".join(texts), tool_calls(calls), thinking=tuple(thinking), attachments=tuple(attachments))


def _is_split_by_citation(previous: Fields, block: Fields) -> bool:
    """Say whether two blocks are one text. Anthropic cuts a reply wherever a citation starts or ends."""
    if previous.get("type") != "text" or block.get("type") != "text":
        return False
    return bool(_citations(previous) or _citations(block))


def _text_document(block: Fields) -> str | None:
    """Return a document of plain text inside a code block, so that its words never count as the user's."""
    match _with_nested_fields(block):
        case {"type": "document", "source": {"type": "text", "data": str(text)}}:
            headings = [str(block[key]) for key in ("title", "context") if block.get(key)]
            return fenced("\n\n".join([*headings, text]))
    return None


def _attachment(block: Fields) -> Attachment | None:
    match _with_nested_fields(block):
        case {"source": {"type": "base64", "media_type": str(media_type), "data": str(data)}}:
            return Attachment(media_type, from_base64(data))
        case {"type": "document", "source": {"url": str(url)}} | {"file": {"file_data": str(url)}}:
            return _from_url(url, "application/pdf")
        case {"source": {"url": str(url)}} | {"image_url": {"url": str(url)}} | {"image_url": str(url)}:
            return _from_url(url, "image/*")
        case {"input_audio": {"data": str(data), "format": str(audio_format)}}:
            return Attachment(f"audio/{audio_format}", from_base64(data))
    return None


def _with_nested_fields(block: Fields) -> Fields:
    """Return the block with the keys of its inner objects in lower case too, so that a pattern can match them."""
    nested = dict(block)
    for key, value in block.items():
        if isinstance(value, dict):
            nested[key] = as_fields(value, key)
    return nested


def _from_url(url: str, media_type: str) -> Attachment:
    """Return the attachment at a URL. A `data:` URL holds its bytes, and names its own media type."""
    if ";base64," not in url:
        return Attachment(media_type, url=url)
    header, _, data = url.partition(";base64,")
    return Attachment(header.removeprefix("data:"), from_base64(data))
