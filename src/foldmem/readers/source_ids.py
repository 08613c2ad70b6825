"""The pieces from which readers make a message's source id. Turn ids are made from that, so these must not change."""

import json
from zlib import crc32

from foldmem.core.text import encode

_RANDOM_ID_CHARS = 20


def is_unique(own_id: str) -> bool:
    """Return whether an agent's id is long enough to be random. Some programs count from `m1` in every session."""
    return len(own_id) >= _RANDOM_ID_CHARS and " " not in own_id


def checksum(value: object) -> str:
    """Return eight hex digits for a value. Pass it as the agent wrote it, so that a better reader gets the same."""
    return f"{crc32(encode(json.dumps(value, sort_keys=True))):08x}"
