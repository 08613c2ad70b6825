"""Getting the whole rows out of a line of JSON Lines that a crash has damaged.

A crash can leave a run of zeros where rows should be, or half a row, after which the next is written on the same line.
"""

import json
import re

from foldmem.core.fields import Fields

_MAX_FAILURES = 100  # Each attempt may read to the end of the line.


def rows_in(line: str) -> tuple[list[Fields], bool]:
    """Return the whole rows in a line, and whether it holds nothing else but padding."""
    rows: list[Fields] = []
    is_all_read = True
    for piece in re.split("\0+", line):
        piece = piece.strip("\ufeff \t\r\n")
        position = 0
        while found := _object_at(piece, position):
            row, position = found
            rows.append(row)
        if position < len(piece):
            is_all_read = False
            rows += _row_at_end(piece, position + 1)
    return rows, is_all_read


def _row_at_end(text: str, position: int) -> list[Fields]:
    """Return the row with which a text ends, after part of another. An object inside that part is no row."""
    failures = 0
    while failures < _MAX_FAILURES and (start := text.find('{"', position)) >= 0:
        found = _object_at(text, start)
        if not found:
            failures += 1
            position = start + 1
            continue
        row, position = found
        is_value = text[max(start - 2, 0) : start].rstrip().endswith((":", "[", ","))
        if position == len(text) and (not is_value or "timestamp" in row):
            return [row]
    return []


def _object_at(text: str, start: int) -> tuple[Fields, int] | None:
    """Return the JSON object that starts here, and where it ends."""
    if not text.startswith("{", start):
        return None
    try:
        return json.JSONDecoder(strict=False).raw_decode(text, start)
    except (ValueError, RecursionError):
        return None
