"""The plain transcript format: JSON Lines, one turn a line."""

from binascii import b2a_base64

from foldmem.core.errors import BadInput
from foldmem.core.fields import (
    Fields,
    IncomingMessage,
    as_role,
    from_base64,
    label,
    objects,
    optional,
    required,
    time_of,
)
from foldmem.core.times import iso
from foldmem.core.turns import ORDINARY, Attachment, Message, Thinking, Turn
from foldmem.messages.parse import tool_calls

_KNOWN = {
    *("session", "id", "role", "text", "at", "speaker", "priority"),
    *("tool_calls", "tool_call_id", "is_error", "thinking", "attachments", "meta"),
}


def read_turn(fields: Fields, session: str) -> IncomingMessage:
    """`session` is for a line that names none. Fields that we do not know are kept, under `meta`."""
    role = as_role(fields.get("role"))
    calls = tool_calls(objects(fields, "tool_calls"))
    unknown = {key: value for key, value in fields.items() if key not in _KNOWN}
    message = Message(
        role,
        (optional(fields, "text", str) or "") if calls else required(fields, "text", str),
        calls,
        label(fields, "tool_call_id"),
        optional(fields, "is_error", bool) or False,
        _thinking(fields),
        tuple(map(_attachment, objects(fields, "attachments"))),
        label(fields, "speaker"),
        (optional(fields, "meta", dict) or {}) | unknown or None,
    )
    priority = optional(fields, "priority", int)
    name = (label(fields, "session") or "").strip() or session
    return IncomingMessage(
        name, message, time_of(fields, "at"), label(fields, "id"), ORDINARY if priority is None else priority
    )


def write_turn(turn: Turn) -> Fields:
    message = turn.message
    sometimes = {
        "speaker": message.speaker,
        "tool_calls": [call._asdict() for call in message.tool_calls],
        "tool_call_id": message.tool_call_id,
        "is_error": message.is_error,
        "thinking": [thought._asdict() for thought in message.thinking],
        "attachments": [
            item._asdict() | {"data": b2a_base64(item.data, newline=False).decode()} for item in message.attachments
        ],
        "meta": message.meta,
    }
    always = {"id": turn.id, "session": turn.session, "role": turn.role, "text": turn.text, "at": iso(turn.at)}
    ranked: Fields = {} if turn.priority == ORDINARY else {"priority": turn.priority}
    return always | {key: value for key, value in sometimes.items() if value} | ranked


def _thinking(fields: Fields) -> tuple[Thinking, ...]:
    if isinstance(text := fields.get("thinking"), str):
        return (Thinking(text),) if text else ()
    return tuple(
        Thinking(required(item, "text", str), optional(item, "signature", str) or "", bool(item.get("encrypted")))
        for item in objects(fields, "thinking")
    )


def _attachment(fields: Fields) -> Attachment:
    if "data" not in fields and "url" not in fields:
        raise BadInput('an attachment has neither "data" nor "url". Add one.')
    data, url = optional(fields, "data", str) or "", optional(fields, "url", str) or ""
    return Attachment(required(fields, "media_type", str), from_base64(data), url)
