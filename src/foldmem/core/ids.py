"""Ids and handles. They are part of the stored format: what these functions return must never change."""

import json
import re
from _blake2 import blake2b  # As hashlib.blake2b. Importing hashlib loads OpenSSL, at a fifth of Python's own start-up.
from datetime import datetime

from foldmem.core.text import encode
from foldmem.core.times import to_micros
from foldmem.core.turns import Message

DIGITS = 16
HANDLE = r"\b(?:fold|turn)_[0-9a-f]{12,}\b"

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def make_id(kind: str, *parts: str) -> str:
    state = blake2b(digest_size=DIGITS // 2)
    for part in map(encode, parts):
        state.update(b"%d:%b" % (len(part), part))
    return f"{kind}_{state.hexdigest()}"


def content_hash(data: bytes) -> str:
    return blake2b(data, digest_size=32).hexdigest()


def id_from_source(scope: str, source_id: str) -> str:
    """The id of a turn that its source has named. `scope` is what the name is unique in."""
    return make_id("turn", "source", scope, source_id)


def id_from_content(previous: str, message: Message, at: datetime | None) -> str:
    """The id of any other turn. `previous` is the id of the turn before it, or the session's name.

    Pass the message as it came, before redaction, so that better redaction never moves an id.
    """
    parts = [previous, message.role, message.text, message.speaker or "", message.tool_call_id or ""]
    parts.append(str(to_micros(at)) if at else "")
    parts += (f"call {_canonical(call)}" for call in message.tool_calls)
    parts += (f"thinking {thought.text}" for thought in message.thinking)
    parts += (f"attachment {item.url or content_hash(item.data)}" for item in message.attachments)
    return make_id("turn", "content", *parts)


def fold_handle(last: str, count: int) -> str:
    """A fold's handle spells out its last turn and its length, so it opens in any copy of the log."""
    return f"fold_{last.removeprefix('turn_')}{count:x}"


def span_of(handle: str) -> tuple[str, int] | None:
    """The last turn (or the start of its id) and the number of turns behind a handle, if it is one."""
    kind, _, digits = handle.partition("_")
    if not re.fullmatch(HANDLE, handle):
        return None
    if kind == "turn":
        return handle, 1
    count = int(digits[DIGITS:] or "0", 16)
    return (f"turn_{digits[:DIGITS]}", count) if count else None
