"""Forgiving access to the JSON that agents write. Their formats are undocumented, so a wrong type counts as absent."""

import json
from datetime import datetime
from typing import Any

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields
from foldmem.core.limits import NAME_CHARS
from foldmem.core.text import one_line
from foldmem.core.times import parse_time

_NUMBER_LIMIT = 1 << 48  # The sum of a few such numbers is still in the range that an export allows.
_SHORT_NAME_CHARS = NAME_CHARS // 2 - 10  # Two of them, and "/agent-" between, make up the name of a session.


def parse_object(text: str) -> Fields | None:
    """Return the JSON object in `text`, or None if it holds anything else."""
    try:
        value = json.loads(text.lstrip("\ufeff\0"), strict=False)  # A crash can leave NULs before the next row.
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def string(value: object) -> str:
    """Return the value if it is text, and otherwise an empty text."""
    return value if isinstance(value, str) else ""


def mapping(value: object) -> Fields:
    """Return the value if it is an object, and otherwise an empty one."""
    return value if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    """Return a list as it is, None as an empty list, and anything else as a list of one."""
    if isinstance(value, list):
        return value
    if value is None:
        return []
    return [value]


def mappings(value: object) -> list[Fields]:
    """Return the objects in a list, or a lone object as a list of one."""
    return [item for item in listed(value) if isinstance(item, dict)]


def number(value: object) -> int:
    """Return a count, or a time in milliseconds. Anything that cannot be one gives 0."""
    if type(value) is int and 0 <= value < _NUMBER_LIMIT:
        return value
    return 0


def short_name(value: object) -> str:
    """Return a text as one printable line, short enough to be part of a session's name."""
    return one_line(string(value), _SHORT_NAME_CHARS)


def timestamp(value: object) -> datetime | None:
    """Return the time that a text or a number gives, or None if it gives none."""
    if not value:
        return None
    try:
        return parse_time(value)
    except BadInput:
        return None
