"""Storing the content of turns.

It has a table of its own, so that walking from turn to turn reads little. A message's text is one column, and its other
parts, if it has any, are one JSON object. An attachment's bytes are stored once, however many turns have them.
A long text is compressed: most are files and logs, which shrink to a third.
"""

import json
import zlib
from typing import Any

from foldmem.core.errors import StoreError
from foldmem.core.fields import Fields
from foldmem.core.ids import content_hash
from foldmem.core.text import decode, encode, to_json
from foldmem.core.turns import Attachment, Message, Role, Thinking, ToolCall
from foldmem.store.database import BLOBS, Database
from foldmem.store.open_namespace import OpenNamespace

MIN_COMPRESSED_BYTES = 4_000  # Shorter texts are most of the turns and little of the bytes.
_COMPRESSED = b"\xff"  # This leads a compressed text. UTF-8 never has the byte.
_FASTEST = 1


def add(namespace: OpenNamespace, turn_row: int, message: Message) -> None:
    """Store the content of a turn, except its role and speaker, which are in the turn's own row."""
    attachments = []
    for attachment in message.attachments:
        blob_hash = _add_blob(namespace.db, turn_row, attachment.data)
        attachments.append((attachment.media_type, blob_hash, attachment.url))
    all_parts = {
        "calls": message.tool_calls,
        "answers": message.tool_call_id,
        "error": message.is_error,
        "thinking": message.thinking,
        "attachments": attachments,
        "meta": message.meta,
    }
    parts = {key: value for key, value in all_parts.items() if value}
    parts_json = encode(to_json(parts)) if parts else None
    insert = "INSERT INTO bodies (turn, text, parts) VALUES (?, ?, ?)"
    namespace.db.run(insert, turn_row, _packed(encode(message.text)), parts_json)


def set_meta(namespace: OpenNamespace, turn_row: int, meta: Fields) -> None:
    """Replace a turn's `meta`, which is neither indexed nor counted in its size."""
    parts_json = namespace.db.value("SELECT parts FROM bodies WHERE turn = ?", turn_row)
    parts = json.loads(decode(parts_json or b"{}")) | {"meta": meta}
    namespace.db.run("UPDATE bodies SET parts = ? WHERE turn = ?", encode(to_json(parts)), turn_row)


def remove(namespace: OpenNamespace, turn_row: int) -> None:
    """Delete the content of a turn. Its attachments' bytes stay until unused blobs are dropped."""
    namespace.db.run("DELETE FROM attachments WHERE turn = ?", turn_row)
    namespace.db.run("DELETE FROM bodies WHERE turn = ?", turn_row)


def message_of(
    namespace: OpenNamespace, role: Role, speaker: bytes | None, text: bytes, parts_json: bytes | None
) -> Message:
    """Return the message that these stored columns hold, with its attachments' bytes loaded."""
    parts: dict[str, Any] = json.loads(decode(parts_json)) if parts_json else {}
    attachments = []
    for media_type, blob_hash, url in parts.get("attachments", ()):
        data = namespace.db.value("SELECT data FROM blobs WHERE hash = ?", blob_hash)
        attachments.append(Attachment(media_type, data, url))
    return Message(
        role=role,
        text=decode(unpacked(text)),
        tool_calls=tuple(map(ToolCall._make, parts.get("calls", ()))),
        tool_call_id=parts.get("answers"),
        is_error=parts.get("error", False),
        thinking=tuple(map(Thinking._make, parts.get("thinking", ()))),
        attachments=tuple(attachments),
        speaker=decode(speaker) if speaker else None,
        meta=parts.get("meta"),
    )


def unpacked(stored: bytes) -> bytes:
    """Return a stored text as UTF-8. Raise StoreError if it is damaged."""
    if not stored.startswith(_COMPRESSED):
        return stored
    try:
        return zlib.decompress(stored[1:])
    except zlib.error:
        raise StoreError("the text of a turn is damaged. Run: foldmem repair") from None


def _packed(text: bytes) -> bytes:
    if len(text) < MIN_COMPRESSED_BYTES:
        return text
    return _COMPRESSED + zlib.compress(text, _FASTEST)


def _add_blob(db: Database, turn_row: int, data: bytes) -> str:
    """Store an attachment's bytes unless they are there already, link the turn to them, and return their hash."""
    blob_hash = content_hash(data)
    db.exclude_writers(BLOBS)
    db.run("INSERT INTO blobs (hash, data) VALUES (?, ?) ON CONFLICT DO NOTHING", blob_hash, data)
    db.run("INSERT INTO attachments (turn, hash) VALUES (?, ?) ON CONFLICT DO NOTHING", turn_row, blob_hash)
    return blob_hash
