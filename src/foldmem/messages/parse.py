"""Reading messages in OpenAI's and Anthropic's shapes, which differ too little to need two readers."""

import json

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields, as_fields, as_role, from_base64, label, objects, optional, required
from foldmem.core.text import quoted, to_json
from foldmem.core.turns import Attachment, Message, Role, Thinking, ToolCall
from foldmem.messages.text import fenced


def read_message(value: object) -> list[Message]:
    """One message as turns. Anthropic packs several tool results, and the user's words, into one."""
    fields = as_fields(value, "a message")
    role = as_role(fields.get("role"))
    legacy_call = [as_fields(fields["function_call"], "a call")] if fields.get("function_call") else []
    calls = tool_calls(given := objects(fields, "tool_calls") + legacy_call)
    audio = as_fields(fields.get("audio") or {}, '"audio"')
    content = fields.get("content") or optional(fields, "refusal", str) or optional(audio, "transcript", str)
    if isinstance(value, dict) and not ("content" in fields or content or calls or audio):  # SDKs leave out a null.
        raise BadInput('"content" is missing. Add it, as text or a list of blocks.')
    blocks = _blocks(content)
    results = [_result(block) for block in blocks if block.get("type") == "tool_result"]
    own = [block for block in blocks if block.get("type") != "tool_result"]
    message = _message(role, own)
    if results and not (message.text.strip() or message.tool_calls):  # With no words, it is no new request.
        return [*results[:-1], results[-1]._replace(attachments=results[-1].attachments + message.attachments)]
    reasoning = fields.get("reasoning_content") or fields.get("reasoning")
    sound = (Attachment("audio/*", from_base64(required(audio, "data", str))),) if audio.get("data") else ()
    cited = [each for part in (fields, *own) for each in _citations(part)]
    # Gemini signs a call, and wants the signature back.
    extras = {
        call.id: each["extra_content"] for call, each in zip(calls, given, strict=True) if "extra_content" in each
    }
    message = message._replace(
        tool_calls=message.tool_calls + calls,
        attachments=message.attachments + sound,
        meta={key: value for key, value in (("citations", cited), ("extra_content", extras)) if value} or None,
        tool_call_id=label(fields, "tool_call_id"),
        thinking=(Thinking(reasoning),) if isinstance(reasoning, str) else message.thinking,
        speaker=None if role == "tool" else optional(fields, "name", str),
    )
    return [*results, message]


def tool_calls(calls: list[Fields]) -> tuple[ToolCall, ...]:
    return tuple(_tool_call(call, number) for number, call in enumerate(calls))


def _tool_call(call: Fields, number: int) -> ToolCall:
    inner = as_fields(optional(call, "function", dict) or optional(call, "custom", dict) or call, "a call")
    arguments = inner.get("input", inner.get("arguments", {}))
    if isinstance(arguments, str) and "arguments" in inner:
        arguments = _parsed_if_valid(arguments or "{}")
    return ToolCall(label(call, "id") or f"call_{number}", required(inner, "name", str), arguments)


def _parsed_if_valid(arguments: str) -> object:
    """Models do write broken arguments, and the log keeps what they wrote."""
    try:
        return json.loads(arguments)
    except (ValueError, RecursionError):
        return arguments


def _blocks(content: object) -> list[Fields]:
    if not isinstance(content, str | list | None):
        raise BadInput(f'"content" is {quoted(content)}. Use text or a list of blocks.')
    items = [content] if isinstance(content, str) else content or []
    return [{"type": "text", "text": item} if isinstance(item, str) else as_fields(item, "a block") for item in items]


def _citations(part: Fields) -> list[object]:
    return next((found for key in ("citations", "annotations") if isinstance(found := part.get(key), list)), [])


def _result(block: Fields) -> Message:
    message = _message("tool", _blocks(block.get("content")))
    return message._replace(tool_call_id=label(block, "tool_use_id"), is_error=bool(block.get("is_error")))


def _message(role: Role, blocks: list[Fields]) -> Message:
    texts, calls, thinking, attachments = list[str](), [], [], []
    for before, block in zip([{}, *blocks], blocks, strict=False):
        match block.get("type"):
            case "text" if before.get("type") == "text" and (_citations(before) or _citations(block)):
                texts[-1] += required(block, "text", str)  # A reply is cut wherever a citation starts or ends.
            case "text" | "input_text" | "output_text":
                texts.append(required(block, "text", str))
            case "tool_use":
                calls.append(block)
            case "thinking":
                thinking.append(Thinking(required(block, "thinking", str), optional(block, "signature", str) or ""))
            case "redacted_thinking":
                thinking.append(Thinking("", required(block, "data", str), encrypted=True))
            case "document" if document := _document(block):
                texts.append(document)
            case _ if attachment := _attachment(block):
                attachments.append(attachment)
            case _:  # A kind of block that we do not know is still kept.
                texts.append(to_json(block))
    return Message(role, "\n".join(texts), tool_calls(calls), thinking=tuple(thinking), attachments=tuple(attachments))


def _document(block: Fields) -> str | None:
    """In a code block, so that its words never count as the user's."""
    match _lowered(block):
        case {"source": {"type": "text", "data": str(text)}}:
            return fenced("\n\n".join([*(str(block[key]) for key in ("title", "context") if block.get(key)), text]))
    return None


def _lowered(block: Fields) -> Fields:
    return {key: as_fields(value, key) if isinstance(value, dict) else value for key, value in block.items()}


def _attachment(block: Fields) -> Attachment | None:
    match _lowered(block):
        case {"source": {"type": "base64", "media_type": str(media_type), "data": str(data)}}:
            return Attachment(media_type, from_base64(data))
        case {"type": "document", "source": {"url": str(url)}} | {"file": {"file_data": str(url)}}:
            return _at_url(url, "application/pdf")
        case {"source": {"url": str(url)}} | {"image_url": {"url": str(url)}} | {"image_url": str(url)}:
            return _at_url(url, "image/*")
        case {"input_audio": {"data": str(data), "format": str(audio_format)}}:
            return Attachment(f"audio/{audio_format}", from_base64(data))
    return None


def _at_url(url: str, media_type: str) -> Attachment:
    header, inline, data = url.partition(";base64,")
    return Attachment(header.removeprefix("data:"), from_base64(data)) if inline else Attachment(media_type, url=url)
