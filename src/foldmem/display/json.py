"""The library's values as JSON, in the one shape that commands print and the server answers with."""

from datetime import datetime
from math import isfinite
from typing import Any

from foldmem.core.times import format_iso
from foldmem.core.turns import Turn
from foldmem.formats.plain import write_turn


def jsonable(value: Any) -> Any:
    """Return the value as dicts, lists and scalars, which `json.dumps` can write. A named tuple becomes a dict."""
    match value:
        case Turn():
            return jsonable(write_turn(value) | {"number": value.number})
        case float() if not isfinite(value):  # Python reads and writes NaN, which is not JSON.
            return None
        case datetime():
            return format_iso(value)
        case dict():
            return {key: jsonable(item) for key, item in value.items()}
        case tuple() if hasattr(value, "_asdict"):
            return jsonable(value._asdict())
        case tuple() | list():
            return [jsonable(item) for item in value]
    return value
