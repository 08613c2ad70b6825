"""The full-text index in PostgreSQL: tsvectors under a GIN index. This module implements `Postings`.

Terms go in as they are, bypassing PostgreSQL's own parser and stemmer.
"""

import json
from collections.abc import Iterable

from foldmem.store.database import Database, PassageTerms, TermGroups

# Adding 0 keeps the planner from walking the primary key in search of a rare term.
_MATCHING = "SELECT key + 0 AS key FROM terms WHERE words @@ ?::tsquery AND key + 0 >= ? AND key + 0 < ?"


def create(db: Database) -> None:
    """Create the index's table, empty."""
    db.define("CREATE TABLE terms (key BIGINT PRIMARY KEY, words TSVECTOR NOT NULL)")
    # The list of pending entries is kept short: every lookup reads all of it, and a search makes dozens of lookups.
    db.run("CREATE INDEX terms_by_word ON terms USING gin (words) WITH (gin_pending_list_limit = 128)")


def add(db: Database, passages: Iterable[PassageTerms]) -> None:
    """Add passages to the index."""
    db.run_many("INSERT INTO terms VALUES (?, array_to_tsvector(string_to_array(ltrim(?), ' ')))", passages)


def remove(db: Database, passages: Iterable[PassageTerms]) -> None:
    """Remove passages from the index."""
    keys = [key for key, _ in passages]
    db.run("DELETE FROM terms WHERE key = ANY(?::bigint[])", keys)


def count(db: Database, groups: TermGroups, keys: range, limit: int) -> int:
    """Return how many passages within `keys` hold a term of every group, counting no further than `limit`."""
    select = f"SELECT count(*) FROM ({_MATCHING} LIMIT ?) AS found"
    return int(db.value(select, _tsquery(groups), keys.start, keys.stop, limit))


def newest(db: Database, groups: TermGroups, keys: range, limit: int) -> list[int]:
    """Return the keys of up to `limit` passages within `keys` that hold a term of every group, highest first."""
    select = f"SELECT json_agg(key)::text FROM ({_MATCHING} ORDER BY 1 DESC LIMIT ?) AS found"
    as_json = db.value(select, _tsquery(groups), keys.start, keys.stop, limit)
    found: list[int] = json.loads(as_json or "[]")
    return found


def _tsquery(groups: TermGroups) -> str:
    """Return the groups in tsquery's syntax, such as `('a' | 'b') & ('c')`."""
    clauses = []
    for group in groups:
        alternatives = " | ".join(_tsquery_term(text, prefix) for text, prefix in group)
        clauses.append(f"({alternatives})")
    return " & ".join(clauses)


def _tsquery_term(text: str, prefix: str) -> str:
    if prefix:
        return f"('{prefix}':* & !'{text}')"
    return f"'{text}'"
