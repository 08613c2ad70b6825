"""The index as a contentless FTS5 table."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING

from foldmem.store.database import Database

if TYPE_CHECKING:
    from foldmem.store.terms import Indexed, Wanted


def create(db: Database) -> None:
    db.run("""CREATE VIRTUAL TABLE terms USING fts5(
        words, content='', detail=none, columnsize=0, tokenize="ascii tokenchars '_#./-'"
    )""")
    # Room for an import's batch to go in as one segment, which is quicker and smaller than merging several.
    db.run("INSERT INTO terms (terms, rank) VALUES ('hashsize', 16000000)")


def add(db: Database, passages: "Iterable[Indexed]") -> None:
    db.run_many("INSERT INTO terms (rowid, words) VALUES (?, ?)", passages)


def remove(db: Database, passages: "Iterable[Indexed]") -> None:
    """An index without content has to be told what it was given."""
    db.run_many("INSERT INTO terms (terms, rowid, words) VALUES ('delete', ?, ?)", passages)


def count(db: Database, wanted: "Wanted", keys: range, most: int) -> int:
    return int(db.value(f"SELECT count(*) FROM (SELECT 1 FROM {_matching(keys)} LIMIT ?)", _query(wanted), most))


def newest(db: Database, wanted: "Wanted", keys: range, most: int) -> list[int]:
    # One row of JSON crosses into Python several times faster than a row for each key.
    select = f"SELECT rowid AS key FROM {_matching(keys)} ORDER BY rowid DESC LIMIT ?"
    found: list[int] = json.loads(db.value(f"SELECT json_group_array(key) FROM ({select})", _query(wanted), most))
    return found


def _matching(keys: range) -> str:
    return f"terms WHERE terms MATCH ? AND rowid >= {keys.start} AND rowid < {keys.stop}"


def _query(wanted: "Wanted") -> str:
    groups = (" OR ".join(f'("{root}"* NOT "{text}")' if root else f'"{text}"' for text, root in g) for g in wanted)
    return " AND ".join(f"({group})" for group in groups)
