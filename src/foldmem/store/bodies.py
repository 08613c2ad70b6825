"""What turns say. It is in tables of its own, so that walking a path reads little. Binary content is kept once."""

import json
from typing import Any

from foldmem.core.ids import content_hash
from foldmem.core.text import decode, encode, to_json
from foldmem.core.turns import Attachment, Message, Role, Thinking, ToolCall
from foldmem.store.database import BLOBS
from foldmem.store.open_namespace import OpenNamespace


def add(namespace: OpenNamespace, n: int, message: Message) -> None:
    parts = {
        "calls": message.tool_calls,
        "answers": message.tool_call_id,
        "error": message.is_error,
        "thinking": message.thinking,
        "attachments": [
            (item.media_type, _add_blob(namespace, n, item.data), item.url) for item in message.attachments
        ],
        "meta": message.meta,
    }
    present = {key: value for key, value in parts.items() if value}
    packed = encode(to_json(present)) if present else None
    namespace.db.run("INSERT INTO bodies VALUES (?, ?, ?)", n, encode(message.text), packed)


def remove(namespace: OpenNamespace, n: int) -> None:
    namespace.db.run("DELETE FROM attachments WHERE turn = ?", n)
    namespace.db.run("DELETE FROM bodies WHERE turn = ?", n)


def message_of(
    namespace: OpenNamespace, role: Role, speaker: bytes | None, text: bytes, packed: bytes | None
) -> Message:
    parts: dict[str, Any] = json.loads(decode(packed)) if packed else {}
    attachments = (
        Attachment(media_type, namespace.db.value("SELECT data FROM blobs WHERE hash = ?", digest), url)
        for media_type, digest, url in parts.get("attachments", ())
    )
    return Message(
        role,
        decode(text),
        tuple(map(ToolCall._make, parts.get("calls", ()))),
        parts.get("answers"),
        parts.get("error", False),
        tuple(map(Thinking._make, parts.get("thinking", ()))),
        tuple(attachments),
        decode(speaker) if speaker else None,
        parts.get("meta"),
    )


def _add_blob(namespace: OpenNamespace, n: int, data: bytes) -> str:
    digest = content_hash(data)
    namespace.db.exclude_writers(BLOBS)
    namespace.db.run("INSERT INTO blobs VALUES (?, ?) ON CONFLICT DO NOTHING", digest, data)
    namespace.db.run("INSERT INTO attachments VALUES (?, ?) ON CONFLICT DO NOTHING", n, digest)
    return digest
