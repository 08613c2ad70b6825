"""Forgiving access to what hosts write: the formats are undocumented, and a field of the wrong type is absent."""

import json
from datetime import datetime
from typing import Any
from zlib import crc32

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields
from foldmem.core.limits import NAME_CHARS
from foldmem.core.text import encode, one_line
from foldmem.core.times import parse_time


def parsed(text: str) -> Fields | None:
    try:
        value = json.loads(text.lstrip("\ufeff\0"), strict=False)  # A crash can leave NULs before the next row.
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: object) -> Fields:
    return value if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def mappings(value: object) -> list[Fields]:
    return [item for item in listed(value) if isinstance(item, dict)]


def number(value: object) -> int:
    """A count, or a time in milliseconds. A sum of a few is still in the range that an export allows."""
    return value if type(value) is int and 0 <= value < 1 << 48 else 0


def name(value: object) -> str:
    """Printable, and short enough that two can make up the name of a session."""
    return one_line(string(value), NAME_CHARS // 2 - 10)


def moment(value: object) -> datetime | None:
    try:
        return parse_time(value) if value else None
    except BadInput:
        return None


def is_unique(own_id: str) -> bool:
    """Whether an id is long enough to be random. Some programs count from `m1` in every session."""
    return len(own_id) >= 20 and " " not in own_id


def checksum(value: object) -> str:
    """Of a value as the host wrote it, so that it does not depend on how well we read it. It is part of ids."""
    return f"{crc32(encode(json.dumps(value, sort_keys=True))):08x}"


def reply_meta(model: str | None, **usage: int) -> Fields:
    """`input` is the whole request, of which `cached` is a part, whichever way the host counts them."""
    return ({"model": model} if model else {}) | ({"usage": usage} if any(usage.values()) else {})


def peeled(text: str, tags: tuple[str, ...]) -> str:
    """The text less such blocks at its two ends, where hosts put them. One in the middle is someone quoting it."""
    before = None
    while text != before and "</" in text:
        before = text
        for tag in tags:
            opening, closing = f"<{tag}>", f"</{tag}>"
            if text.lstrip().startswith(opening) and closing in text:
                text = text.partition(closing)[2].lstrip("\r\n")
            if text.rstrip().endswith(closing) and (start := text.rfind(f"\n{opening}")) >= 0:
                text = text[:start].rstrip("\r\n")
    return text


def tagged(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
