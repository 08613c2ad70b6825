"""Between the log's messages and those of the provider library."""

from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest
from typing import Any

from pydantic_ai import messages as theirs

from foldmem.core.errors import BadInput
from foldmem.core.fields import parse_json
from foldmem.core.turns import Attachment, Message, Thinking, ToolCall

_ENCRYPTED = "redacted_thinking"


def outgoing(window: Sequence[Message]) -> list[theirs.ModelMessage]:
    """System messages are left out: they go as instructions."""
    names = {call.id: call.name for message in window for call in message.tool_calls}
    result: list[theirs.ModelMessage] = []
    said = (message for message in window if message.role != "system")
    for is_reply, run in groupby(said, lambda message: message.role == "assistant"):
        if is_reply:
            result += map(_response, run)
        else:
            result.append(theirs.ModelRequest([_request_part(message, names) for message in run]))
    return result


def incoming(response: theirs.ModelResponse, meta: dict[str, Any]) -> Message:
    """What a provider must be handed back with its own thinking and calls is kept in `meta`."""
    thoughts = [part for part in response.parts if isinstance(part, theirs.ThinkingPart)]
    calls = response.tool_calls
    marks = {
        "thinking": [[part.id, part.provider_details] for part in thoughts],
        "calls": [[part.id, part.provider_details] for part in calls],
    }
    kept = {key: value for key, value in marks.items() if any(map(any, value))}
    given = [part.tool_call_id for part in calls]
    # Some servers repeat an id.
    ids = [name if given.index(name) == at else f"{name}_{at}" for at, name in enumerate(given)]
    return Message(
        "assistant",
        response.text or "",
        tuple(ToolCall(name, part.tool_name, _arguments(part.args)) for name, part in zip(ids, calls, strict=True)),
        thinking=tuple(Thinking(part.content, part.signature or "", part.id == _ENCRYPTED) for part in thoughts),
        meta=meta | {"provider": response.provider_name} | kept,
    )


def _arguments(given: object) -> object:
    """Text that is not JSON stays text, and goes back to the model as an error."""
    try:
        return parse_json(given or "{}") if isinstance(given, str | None) else given
    except BadInput:
        return given


def _response(message: Message) -> theirs.ModelResponse:
    meta = message.meta or {}
    provider = meta.get("provider")

    def marked(items: Sequence[Any], key: str) -> Iterator[tuple[Any, dict[str, Any]]]:
        for item, (own_id, details) in zip_longest(items, meta.get(key, [])[: len(items)], fillvalue=(None, None)):
            yield item, {"id": own_id, "provider_details": details, "provider_name": provider}

    parts: list[theirs.ModelResponsePart] = [
        theirs.ThinkingPart(thought.text, signature=thought.signature or None, **marks)
        for thought, marks in marked(message.thinking, "thinking")
    ]
    parts += [theirs.TextPart(message.text)] * bool(message.text)
    parts += [theirs.ToolCallPart(c.name, c.input, c.id, **marks) for c, marks in marked(message.tool_calls, "calls")]
    return theirs.ModelResponse(parts, provider_name=provider)


def _request_part(message: Message, names: dict[str, str]) -> theirs.ModelRequestPart:
    if message.role == "tool":
        call_id = message.tool_call_id or ""
        outcome: Any = "failed" if message.is_error else "success"
        return theirs.ToolReturnPart(names[call_id], message.text or "(no output)", call_id, outcome=outcome)
    return theirs.UserPromptPart(
        [message.text, *map(_media, message.attachments)] if message.attachments else message.text
    )


def _media(item: Attachment) -> theirs.UserContent:
    return theirs.ImageUrl(item.url) if item.url else theirs.BinaryContent(item.data, media_type=item.media_type)
