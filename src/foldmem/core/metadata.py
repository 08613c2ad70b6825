"""Metadata: the small dictionary that an app attaches to a turn or a session, and filters its searches by."""

from collections.abc import Mapping
from math import isfinite

from foldmem.core.errors import BadInput
from foldmem.core.text import quoted, to_json, utf8_size
from foldmem.core.turns import Message

Metadata = Mapping[str, str | int | float | bool]

KEY = "metadata"  # Where a message's `meta` has it.
MAX_BYTES = 2_000


def checked(metadata: Metadata) -> Metadata:
    """Return a copy of the metadata. Raise `BadInput` unless it is a small dictionary of plain values."""
    if not isinstance(metadata, Mapping):
        raise BadInput(f"the metadata is {quoted(metadata)}. Give a dictionary.")
    for key, value in metadata.items():
        if not isinstance(key, str):
            raise BadInput(f"the metadata has the key {quoted(key)}. Use text.")
        is_finite_number = isinstance(value, float) and isfinite(value)
        if not (isinstance(value, str | int) or is_finite_number):
            raise BadInput(f"the metadata's {quoted(key)} is {quoted(value)}. Use text, a number, True or False.")
    size = utf8_size(to_json(dict(metadata)))
    if size > MAX_BYTES:
        raise BadInput(f"the metadata is {size:,} bytes as JSON, over the limit of {MAX_BYTES:,}. Shorten it.")
    return dict(metadata)


def attached(message: Message, metadata: Metadata | None) -> Message:
    """Return the message with this metadata, if any is given."""
    if not metadata:
        return message
    return message._replace(meta=(message.meta or {}) | {KEY: checked(metadata)})
