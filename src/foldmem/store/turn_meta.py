"""Reading the `meta` and the ids of many turns, without loading their text."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from foldmem.core.text import decode, encode, to_json
from foldmem.store.database import Database, batched, sql_placeholders


def ids_of(db: Database, rows: Sequence[int]) -> list[str]:
    """Return the ids of the turns with these row ids, in that order."""
    by_row: dict[int, str] = {}
    for batch in batched(rows):
        by_row.update(db.rows(f"SELECT n, id FROM turns WHERE n IN ({sql_placeholders(batch)})", *batch))
    return [by_row[row] for row in rows]


def values_of(db: Database, rows: Sequence[int], key: str, holding: str = "") -> Iterator[tuple[int, Any]]:
    """Yield the row id of each of these turns whose `meta` has this key, with the value, in the order given.

    `holding` is a text that is expected in the value. Turns that lack it are skipped without being parsed.
    """
    wanted = encode(to_json(holding or key))
    for batch in batched(rows):
        select = f"SELECT turn, parts FROM bodies WHERE parts IS NOT NULL AND turn IN ({sql_placeholders(batch)})"
        parts_by_row: dict[int, bytes] = dict(db.rows(select, *batch))
        for row in batch:
            parts = parts_by_row.get(row, b"")
            if wanted in parts:
                meta = json.loads(decode(parts)).get("meta", {})
                if key in meta:
                    yield row, meta[key]
