"""Convert between foldmem's messages and LangChain's."""

from collections.abc import Mapping
from typing import Any, cast

from langchain_core import messages as lc
from pydantic_core import to_json, to_jsonable_python

from foldmem import Attachment, Message, Thinking, ToolCall
from foldmem.conversation.trail import MESSAGE_ID
from foldmem.core.fields import from_base64
from foldmem.core.turns import Role
from foldmem.integrations.originals import original_of, with_original
from foldmem.messages.attachments import base64_of

_FILE_KINDS = ("image", "audio", "video", "file")
_CALL_KINDS = ("tool_call", "invalid_tool_call", "tool_call_chunk")
_NOT_FOR_THE_MODEL = {"artifact", "usage_metadata"}


def from_langchain(original: lc.BaseMessage) -> Message:
    """Return a message of LangChain's as one of ours, which can be turned back into it."""
    meta = {MESSAGE_ID: original.id, "model": original.response_metadata.get("model_name")}
    message = _content_of(original)._replace(meta={key: value for key, value in meta.items() if value})
    fields = original.model_dump(exclude=_NOT_FOR_THE_MODEL, exclude_defaults=True)
    as_json = to_jsonable_python(fields, bytes_mode="base64", serialize_unknown=True)
    return with_original(message, {"type": original.type, "data": as_json})


def to_langchain(message: Message) -> lc.AnyMessage:
    """Return the message as it came or, if the window has changed it, in a form that any provider takes."""
    original = original_of(message, lambda dumped: _content_of(_loaded(dumped)))
    if original:
        return _loaded(original)
    content = _blocks_of(message) if message.attachments else message.text
    if message.role == "assistant":
        calls = [lc.ToolCall(name=call.name, args=call.input, id=call.id) for call in message.tool_calls]
        return lc.AIMessage(message.text, tool_calls=calls)
    if message.role == "tool":
        status = "error" if message.is_error else "success"
        return lc.ToolMessage(content, tool_call_id=message.tool_call_id, status=status)
    if message.role == "system":
        return lc.SystemMessage(content)
    return lc.HumanMessage(content)


def _loaded(dumped: dict[str, Any]) -> lc.AnyMessage:
    return cast(lc.AnyMessage, lc.messages_from_dict([dumped])[0])


def _content_of(original: lc.BaseMessage) -> Message:
    texts = []
    thinking = []
    attachments = []
    for block in cast(list[dict[str, Any]], original.content_blocks):
        if block["type"] == "text":
            texts.append(block["text"])
        elif block["type"] == "reasoning":
            thinking.append(Thinking(block.get("reasoning", ""), block.get("extras", {}).get("signature", "")))
        elif block["type"] in _FILE_KINDS and ("base64" in block or "url" in block):
            media_type = block.get("mime_type") or f"{block['type']}/*"
            attachments.append(Attachment(media_type, from_base64(block.get("base64", "")), block.get("url", "")))
        elif block["type"] not in _CALL_KINDS:  # As text, it is at least counted and can be found.
            texts.append(to_json(block, serialize_unknown=True).decode())

    message = Message(_role_of(original), "\n".join(texts), thinking=tuple(thinking), attachments=tuple(attachments))
    if isinstance(original, lc.AIMessage):
        calls = [*original.tool_calls, *original.invalid_tool_calls]
        return message._replace(tool_calls=tuple(map(_call_of, calls)))
    if isinstance(original, lc.ToolMessage):
        return message._replace(tool_call_id=original.tool_call_id, is_error=original.status == "error")
    return message


def _role_of(original: lc.BaseMessage) -> Role:
    if isinstance(original, lc.AIMessage):
        return "assistant"
    if isinstance(original, lc.ToolMessage):
        return "tool"
    if isinstance(original, lc.SystemMessage):
        return "system"
    return "user"


def _call_of(call: Mapping[str, Any]) -> ToolCall:
    return ToolCall(call["id"] or "", call["name"] or "", to_jsonable_python(call["args"], serialize_unknown=True))


def _blocks_of(message: Message) -> list[str | dict[Any, Any]]:
    blocks: list[str | dict[Any, Any]] = [{"type": "text", "text": message.text}] if message.text else []
    for attachment in message.attachments:
        kind = attachment.media_type.partition("/")[0]
        block = {"type": kind if kind in _FILE_KINDS else "file"}
        if attachment.url:
            blocks.append(block | {"url": attachment.url})
        else:
            blocks.append(block | {"base64": base64_of(attachment), "mime_type": attachment.media_type})
    return blocks
