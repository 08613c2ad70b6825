"""Parsing a conversation in any provider's shape, and one message in OpenAI's or Anthropic's.

The text, calls, thinking and attachments that a message gives make its turn's id, so they must never change.
"""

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
from foldmem.core.skeleton import Block, Shape, with_blocks
from foldmem.core.turns import Attachment, Message, Thinking, ToolCall
from foldmem.messages.parts import as_parts, citations_in, other_fields, read_call, read_parts

MAX_CHAT_ID_CHARS = 40  # OpenAI refuses a longer id for a call.

_CHAT_KEYS = ("tool_calls", "function_call", "tool_call_id", "reasoning_content", "reasoning_details", "extra_content")
_CHAT_TYPES = ("image_url", "input_audio", "file", "refusal", "video_url", "audio_url")
_RESPONSES_TYPES = ("input_text", "output_text", "input_image", "input_file")
_CLAUDES_TYPES = ("thinking", "redacted_thinking", "tool_use")


def read_messages(values: Iterable[object]) -> list[Message]:
    """Return the messages of a conversation in any of the four shapes, without those that a window added.

    A value may also be a provider's whole response. An error names the position of the value that caused it.
    """
    from foldmem.messages.conversation import Conversation  # Hooks parse single messages, and need none of this.

    conversation = Conversation(lambda value: read_message(value, as_it_came=True))
    for number, value in enumerate(values, 1):
        with errors_located_at(f"message {number}"):
            conversation.add(value)
    return conversation.messages()


def read_message(value: object, *, as_it_came: bool = False) -> list[Message]:
    """Parse a message with a role and content, given as a dict or as its SDK's object. Raise BadInput if malformed.

    It may give several messages, since Anthropic packs tool results and the user's own words into one.
    With `as_it_came`, they keep what it takes to send them back unchanged.
    """
    fields = as_fields(value, "a message")
    role = as_role(fields.get("role"))
    calls = [_chat_call(call, number) for number, call in enumerate(_raw_calls(fields))]
    audio = as_fields(fields.get("audio") or {}, '"audio"')
    content = fields.get("content") or optional(fields, "refusal", str) or optional(audio, "transcript", str)
    is_empty = not (content or calls or audio)
    if is_empty and "content" not in fields and isinstance(value, dict):  # An SDK's object leaves out a null.
        raise BadInput('"content" is missing. Add it, as text or a list of blocks.')

    parts = as_parts(content)
    results = [part for part in parts if part.get("type") == "tool_result"]
    own_parts = [part for part in parts if part.get("type") != "tool_result"]
    blocks = read_parts(own_parts)
    if results and not any(map(_says_something, blocks)):
        # With no words it is no new request, so any attachments go with the last result.
        attachments = [block for block in blocks if block.kind == "attachment"]
        earlier = [_tool_result(result, [], as_it_came) for result in results[:-1]]
        return [*earlier, _tool_result(results[-1], attachments, as_it_came)]

    shape = _shape(fields, own_parts)
    blocks = _with_reasoning(fields, blocks) + _recording(audio) + calls
    if role == "assistant":
        blocks = _envelope(fields, shape) + blocks
    message = Message(
        role,
        "",
        tool_call_id=name_or_id(fields, "tool_call_id"),
        speaker=None if role == "tool" else optional(fields, "name", str),  # For a result, "name" is its tool's.
        meta={"citations": list(citations_in(fields))} if citations_in(fields) else None,
    )
    message = with_blocks(message, shape if as_it_came else "", blocks)
    return [*(_tool_result(result, [], as_it_came) for result in results), message]


def tool_calls(calls: list[Fields]) -> tuple[ToolCall, ...]:
    """Parse tool calls in either provider's shape, or as plain `name` and `input`. One with no id is numbered."""
    return tuple(read_call(call, number) for number, call in enumerate(calls))


def _shape(fields: Fields, parts: list[Fields]) -> Shape:
    """Tell whose shape a message has. If only a kind of part that we do not know could tell, it is Anthropic's."""
    kinds = [part.get("type") for part in parts]
    if _reasoning_key(fields):
        return "chat"
    if any(kind in _CLAUDES_TYPES for kind in kinds):
        return "anthropic"
    if any(fields.get(key) is not None for key in _CHAT_KEYS):
        return "chat"
    is_responses_refusal = fields.get("type") == "message" and "refusal" in kinds
    if fields.get("phase") or is_responses_refusal or any(kind in _RESPONSES_TYPES for kind in kinds):
        return "responses"
    if any(kind in _CHAT_TYPES for kind in kinds):
        return "chat"
    return "anthropic"


def _says_something(block: Block) -> bool:
    return block.kind in ("call", "unknown") or (block.kind == "text" and bool(block.value.strip()))


def _envelope(fields: Fields, shape: Shape) -> list[Block]:
    """Return a block with those fields of a reply itself that its provider wants back, if it has any."""
    keys = {"responses": ("id", "status", "phase"), "chat": ("extra_content",)}.get(shape, ())
    kept = other_fields({key: fields.get(key) for key in keys})
    return [Block("envelope", fields=kept)] if kept else []


def _raw_calls(fields: Fields) -> list[Fields]:
    """Return the calls in OpenAI's `tool_calls`, and the one in its older `function_call`."""
    calls = list_of_objects(fields, "tool_calls")
    if fields.get("function_call"):
        return [*calls, as_fields(fields["function_call"], "a call")]
    return calls


def _chat_call(raw: Fields, number: int) -> Block:
    call = read_call(raw, number)
    fields = other_fields({"extra_content": raw.get("extra_content")})  # Gemini signs a call, and wants that back.
    if raw.get("custom"):
        fields["type"] = "custom"
    elif len(call.id) > MAX_CHAT_ID_CHARS:
        fields["type"] = "function"  # With a field it is known for a chat server's own, so its id is not shortened.
    return Block("call", call, fields)


def _recording(audio: Fields) -> list[Block]:
    if not audio.get("data"):
        return []
    return [Block("attachment", Attachment("audio/*", from_base64(required(audio, "data", str))))]


def _reasoning_key(fields: Fields) -> str | None:
    """Return the name under which some providers add reasoning to OpenAI's shape, if the message has any."""
    key = "reasoning_content" if fields.get("reasoning_content") else "reasoning"
    return key if isinstance(fields.get(key), str) else None


def _with_reasoning(fields: Fields, blocks: list[Block]) -> list[Block]:
    """Return the blocks, led by the reasoning that a message in OpenAI's shape has beside its content."""
    reasoning = []
    if key := _reasoning_key(fields):
        reasoning.append(Block("thinking", Thinking(fields[key]), {"key": key}))
        blocks = [block for block in blocks if block.kind != "thinking"]
    elif fields.get("reasoning_content") == "":  # DeepSeek wants even this back.
        reasoning.append(Block("envelope", fields={"reasoning_content": ""}))
    details = fields.get("reasoning_details")
    if isinstance(details, list):
        reasoning += [_detail(detail) for detail in details if isinstance(detail, dict)]
    return reasoning + blocks


def _detail(detail: Fields) -> Block:
    key = "summary" if detail.get("type") == "reasoning.summary" else "text"
    text = detail.get(key)
    if not isinstance(text, str):
        return Block("detail", None, detail)
    return Block("detail", text, {name: value for name, value in detail.items() if name != key})


def _tool_result(part: Fields, attachments: list[Block], as_it_came: bool) -> Message:
    is_error = bool(part.get("is_error")) or part.get("status") == "failed"
    message = Message("tool", "", tool_call_id=name_or_id(part, "tool_use_id"), is_error=is_error)
    blocks = read_parts(as_parts(part.get("content"))) + attachments
    if not as_it_came:
        return with_blocks(message, "", [block._replace(citations=()) for block in blocks])
    if fields := other_fields(part, "type", "tool_use_id", "content", "is_error"):
        blocks.insert(0, Block("envelope", fields=fields))
    return with_blocks(message, "anthropic", blocks)
