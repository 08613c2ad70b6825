"""The full-text index in SQLite: an FTS5 table that keeps no content. This module implements `Postings`."""

import json
from collections.abc import Iterable

from foldmem.store.database import Database, PassageTerms, TermGroups


def create(db: Database) -> None:
    """Create the index's table, empty."""
    db.run("""CREATE VIRTUAL TABLE terms USING fts5(
        words, content='', detail=none, columnsize=0, tokenize="ascii tokenchars '_#./-'"
    )""")
    # This is room for an import's batch to go in as one segment, which is quicker and smaller than merging several.
    db.run("INSERT INTO terms (terms, rank) VALUES ('hashsize', 16000000)")


def add(db: Database, passages: Iterable[PassageTerms]) -> None:
    """Add passages to the index."""
    db.run_many("INSERT INTO terms (rowid, words) VALUES (?, ?)", passages)


def remove(db: Database, passages: Iterable[PassageTerms]) -> None:
    """Remove passages. The table keeps no content, so it must be told the terms that each was added with."""
    db.run_many("INSERT INTO terms (terms, rowid, words) VALUES ('delete', ?, ?)", passages)


def count(db: Database, groups: TermGroups, keys: range, limit: int) -> int:
    """Return how many passages within `keys` hold a term of every group, counting no further than `limit`."""
    select = f"SELECT count(*) FROM (SELECT 1 FROM terms WHERE {_matching(keys)} LIMIT ?)"
    return int(db.value(select, _fts_query(groups), limit))


def newest(db: Database, groups: TermGroups, keys: range, limit: int) -> list[int]:
    """Return the keys of up to `limit` passages within `keys` that hold a term of every group, highest first."""
    # One row of JSON crosses into Python several times faster than a row for each key.
    select = f"""
        SELECT json_group_array(key)
        FROM (SELECT rowid AS key FROM terms WHERE {_matching(keys)} ORDER BY rowid DESC LIMIT ?)
    """
    found: list[int] = json.loads(db.value(select, _fts_query(groups), limit))
    return found


def _matching(keys: range) -> str:
    return f"terms MATCH ? AND rowid >= {keys.start} AND rowid < {keys.stop}"


def _fts_query(groups: TermGroups) -> str:
    """Return the groups in FTS5's syntax, such as `("a" OR "b") AND ("c")`."""
    clauses = []
    for group in groups:
        alternatives = " OR ".join(_fts_term(text, prefix) for text, prefix in group)
        clauses.append(f"({alternatives})")
    return " AND ".join(clauses)


def _fts_term(text: str, prefix: str) -> str:
    if prefix:
        return f'("{prefix}"* NOT "{text}")'
    return f'"{text}"'
