"""Ids and handles, such as `note_3fa9c1d27e40b5a8`: a kind, an underscore and hex digits.

They are part of the stored format, so what these functions return must never change.
"""

import json
import re
from datetime import datetime

from foldmem.core.text import encode
from foldmem.core.times import to_micros
from foldmem.core.turns import Message

try:
    from _blake2 import blake2b  # Importing hashlib loads OpenSSL, which adds a fifth to Python's own start-up.
except ImportError:  # That module is private to CPython, and may be left out of a build.
    from hashlib import blake2b

ID_DIGITS = 16  # The number of hex digits in an id.

# The kinds of id that people see and type. A handle stands for turns, and any other id for one record.
HANDLE_KINDS = ("turn", "fold")
RECORD_KINDS = ("note", "fact", "ticket", "task", "error", "master", "pin", "checkpoint")

# Patterns for those ids. They allow an id that is cut short to its first 12 digits.
HANDLE_PATTERN = rf"\b(?:{'|'.join(HANDLE_KINDS)})_[0-9a-f]{{12,}}\b"
RECORD_ID_PATTERN = rf"\b(?:{'|'.join(RECORD_KINDS)})_[0-9a-f]{{12,}}\b"

_canonical_json = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def make_id(kind: str, *parts: str) -> str:
    """Return an id of this kind whose digits are a hash of the parts."""
    digest = blake2b(digest_size=ID_DIGITS // 2)
    for part in map(encode, parts):
        digest.update(b"%d:%b" % (len(part), part))  # The length keeps ("ab", "c") apart from ("a", "bc").
    return f"{kind}_{digest.hexdigest()}"


def kind_of(item_id: str) -> str:
    """Return the part of an id before its underscore, such as `note`, or "" if it has no underscore."""
    kind, underscore, _ = item_id.partition("_")
    return kind if underscore else ""


def content_hash(data: bytes) -> str:
    """Return the hash that identifies binary content, in hex."""
    return blake2b(data, digest_size=32).hexdigest()


def id_from_source(scope: str, source_id: str) -> str:
    """Return the id of a turn that has an id in its source. `scope` names the place in which that id is unique."""
    return make_id("turn", "source", scope, source_id)


def id_from_content(previous: str, message: Message, at: datetime | None) -> str:
    """Return the id of a turn that has no id in its source.

    `previous` is the id of the turn before it, or the session's name for a first turn. Pass the message as it came,
    before redaction, so that better redaction never changes an id.
    """
    parts = [previous, message.role, message.text, message.speaker or "", message.tool_call_id or ""]
    parts.append(str(to_micros(at)) if at else "")
    for call in message.tool_calls:
        parts.append(f"call {_canonical_json(call)}")
    for thought in message.thinking:
        parts.append(f"thinking {thought.text}")
    for attachment in message.attachments:
        parts.append(f"attachment {attachment.url or content_hash(attachment.data)}")
    return make_id("turn", "content", *parts)


def fold_handle(last: str, count: int) -> str:
    """Return the handle of the fold of `count` turns that ends at the turn whose id is `last`.

    The handle spells out both, so it can be unfolded in any copy of the log, and no table of folds is needed.
    """
    return f"fold_{last.removeprefix('turn_')}{count:x}"


def parse_handle(handle: str) -> tuple[str, int] | None:
    """Return the id of a handle's last turn and its number of turns, or None if the text is not a handle.

    A turn's id that is cut short is returned as it is.
    """
    if not re.fullmatch(HANDLE_PATTERN, handle):
        return None
    kind, _, digits = handle.partition("_")
    if kind == "turn":
        return handle, 1
    count = int(digits[ID_DIGITS:] or "0", 16)
    if count == 0:
        return None
    return f"turn_{digits[:ID_DIGITS]}", count
