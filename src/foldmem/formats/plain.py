"""The plain transcript format, which is JSON Lines with one turn a line: reading and writing one turn."""

from binascii import b2a_base64

from foldmem.core.errors import BadInput
from foldmem.core.fields import (
    Fields,
    IncomingMessage,
    as_role,
    from_base64,
    list_of_objects,
    name_or_id,
    optional,
    optional_time,
    required,
)
from foldmem.core.times import format_iso
from foldmem.core.turns import ORDINARY, Attachment, Message, Thinking, Turn
from foldmem.messages.parse import tool_calls

_KNOWN_FIELDS = {
    "session",
    "id",
    "role",
    "text",
    "at",
    "speaker",
    "priority",
    "tool_calls",
    "tool_call_id",
    "is_error",
    "thinking",
    "attachments",
    "meta",
}


def read_turn(fields: Fields, session: str) -> IncomingMessage:
    """Return the turn on one line, or raise BadInput. `session` is for a line that names none."""
    message = read_message(fields)
    priority = optional(fields, "priority", int)
    if priority is None:
        priority = ORDINARY
    own_session = (name_or_id(fields, "session") or "").strip()
    return IncomingMessage(
        own_session or session, message, optional_time(fields, "at"), name_or_id(fields, "id"), priority
    )


def write_turn(turn: Turn) -> Fields:
    """Return the fields of a turn's line. Those that have their default values are left out."""
    message = turn.message
    fields: Fields = {"id": turn.id, "session": turn.session, "role": message.role, "text": message.text}
    fields["at"] = format_iso(turn.at)
    fields |= write_message(message)
    if turn.priority != ORDINARY:
        fields["priority"] = turn.priority
    return fields


def write_message(message: Message) -> Fields:
    """Return those fields of a line that hold its message."""
    fields: Fields = {"role": message.role, "text": message.text}
    if message.speaker:
        fields["speaker"] = message.speaker
    if message.tool_calls:
        fields["tool_calls"] = [call._asdict() for call in message.tool_calls]
    if message.tool_call_id:
        fields["tool_call_id"] = message.tool_call_id
    if message.is_error:
        fields["is_error"] = message.is_error
    if message.thinking:
        fields["thinking"] = [thought._asdict() for thought in message.thinking]
    if message.attachments:
        fields["attachments"] = [_write_attachment(attachment) for attachment in message.attachments]
    if message.meta:
        fields["meta"] = message.meta
    return fields


def read_message(fields: Fields) -> Message:
    """Return the message on one line, or raise BadInput."""
    role = as_role(fields.get("role"))
    calls = tool_calls(list_of_objects(fields, "tool_calls"))
    text = ""
    if not calls or fields.get("text") is not None:  # Only a turn with calls may go without a text.
        text = required(fields, "text", str)
    return Message(
        role,
        text,
        calls,
        tool_call_id=name_or_id(fields, "tool_call_id"),
        is_error=optional(fields, "is_error", bool) or False,
        thinking=_read_thinking(fields),
        attachments=tuple(map(_read_attachment, list_of_objects(fields, "attachments"))),
        speaker=name_or_id(fields, "speaker"),
        meta=_read_meta(fields) or None,
    )


def _read_meta(fields: Fields) -> Fields:
    """Return the line's `meta`, with any fields that the format does not have added to it."""
    meta = optional(fields, "meta", dict) or {}
    unknown = {key: value for key, value in fields.items() if key not in _KNOWN_FIELDS}
    return meta | unknown


def _read_thinking(fields: Fields) -> tuple[Thinking, ...]:
    """Return the line's thinking, which is either one text or a list of blocks."""
    given = fields.get("thinking")
    if given == "":
        return ()
    if isinstance(given, str):
        return (Thinking(given),)
    thoughts = []
    for block in list_of_objects(fields, "thinking"):
        text = required(block, "text", str)
        signature = optional(block, "signature", str) or ""
        thoughts.append(Thinking(text, signature, bool(block.get("encrypted"))))
    return tuple(thoughts)


def _read_attachment(fields: Fields) -> Attachment:
    if "data" not in fields and "url" not in fields:
        raise BadInput('an attachment has neither "data" nor "url". Add one.')
    data = optional(fields, "data", str) or ""
    url = optional(fields, "url", str) or ""
    return Attachment(required(fields, "media_type", str), from_base64(data), url)


def _write_attachment(attachment: Attachment) -> Fields:
    return attachment._asdict() | {"data": b2a_base64(attachment.data, newline=False).decode()}
