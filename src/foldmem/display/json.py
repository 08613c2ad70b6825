"""The library's values as JSON, in the one shape that commands print and the server answers with."""

from datetime import datetime
from math import isfinite
from typing import Any

from foldmem.core.times import iso
from foldmem.core.turns import Turn
from foldmem.formats.plain import write_turn


def plain(value: Any) -> Any:
    match value:
        case Turn():
            return plain(write_turn(value) | {"number": value.number})
        case float() if not isfinite(value):  # Python reads and writes NaN, which is not JSON.
            return None
        case datetime():
            return iso(value)
        case dict():
            return dict(zip(value, map(plain, value.values()), strict=True))
        case tuple() if hasattr(value, "_fields"):
            return dict(zip(value._fields, map(plain, value), strict=True))
        case tuple() | list():
            return list(map(plain, value))
    return value
