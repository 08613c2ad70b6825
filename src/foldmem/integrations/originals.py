"""Keeping a framework's own form of a message with its turn, so that the message can go back exactly as it came.

The original is JSON in the turn's `meta`. Where it holds the message's text or an attachment, it has a reference
instead. So text is stored once, and what is redacted or clipped in the message is so in the original too.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from foldmem import Message
from foldmem.core.ids import id_from_content
from foldmem.messages.attachments import base64_of, url_of

KEY = "original"
REFERENCE = "$foldmem"


def with_original(message: Message, original: Any) -> Message:
    """Return the message with the JSON value that it was read from."""
    names = {piece: name for name, piece in _pieces_of(message).items() if piece}
    return message._replace(meta=(message.meta or {}) | {KEY: _with_references(original, names)})


def original_of(message: Message, read: Callable[[Any], Message]) -> Any:
    """Return the JSON value that a message was read from, or None if the message no longer says the same.

    A window may have dropped its thinking, or clipped its calls. `read` makes a message of such a value.
    """
    with suppress(LookupError, TypeError, ValueError):  # An import can bring any `meta`.
        original = _with_pieces((message.meta or {})[KEY], _pieces_of(message))
        if content_key(read(original)) == content_key(message):
            return original
    return None


def content_key(message: Message) -> str:
    """Return a hash that is the same for messages which say the same."""
    return id_from_content(" ".join(thought.signature for thought in message.thinking), message, None)


def _pieces_of(message: Message) -> dict[str, str]:
    pieces = {"text": message.text}
    for number, thought in enumerate(message.thinking):
        pieces[f"thought {number}"] = thought.text
    for number, attachment in enumerate(message.attachments):
        pieces[f"data {number}"] = base64_of(attachment)
        pieces[f"url {number}"] = url_of(attachment)
    return pieces


def _with_references(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_references(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_references(item, names) for item in value]
    is_worth_it = isinstance(value, str) and len(value) > len(REFERENCE)  # A short text may equal a role or a type.
    if is_worth_it and value in names:
        return {REFERENCE: names[value]}
    return value


def _with_pieces(value: Any, pieces: dict[str, str]) -> Any:
    if isinstance(value, dict) and REFERENCE in value:
        return pieces[value[REFERENCE]]
    if isinstance(value, dict):
        return {key: _with_pieces(item, pieces) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_pieces(item, pieces) for item in value]
    return value
