"""The index as tsvectors under GIN. The terms go in as they are, past PostgreSQL's own parser and stemmer."""

import json
from collections.abc import Iterable

from foldmem.store.database import Database
from foldmem.store.terms import Indexed, Wanted

# The sum keeps the planner from walking the primary key in search of a rare term.
_MATCHING = "SELECT key + 0 AS key FROM terms WHERE words @@ ?::tsquery AND key + 0 >= ? AND key + 0 < ?"


def create(db: Database) -> None:
    db.define("CREATE TABLE terms (key BIGINT PRIMARY KEY, words TSVECTOR NOT NULL)")
    # Every lookup reads the whole list of pending entries, and a search makes dozens.
    db.run("CREATE INDEX terms_by_word ON terms USING gin (words) WITH (gin_pending_list_limit = 128)")


def add(db: Database, passages: Iterable[Indexed]) -> None:
    db.run_many("INSERT INTO terms VALUES (?, array_to_tsvector(string_to_array(ltrim(?), ' ')))", passages)


def remove(db: Database, passages: Iterable[Indexed]) -> None:
    db.run("DELETE FROM terms WHERE key = ANY(?::bigint[])", [key for key, _ in passages])


def count(db: Database, wanted: Wanted, keys: range, most: int) -> int:
    select = f"SELECT count(*) FROM ({_MATCHING} LIMIT ?) AS found"
    return int(db.value(select, _query(wanted), keys.start, keys.stop, most))


def newest(db: Database, wanted: Wanted, keys: range, most: int) -> list[int]:
    select = f"SELECT json_agg(key)::text FROM ({_MATCHING} ORDER BY 1 DESC LIMIT ?) AS found"
    found: list[int] = json.loads(db.value(select, _query(wanted), keys.start, keys.stop, most) or "[]")
    return found


def _query(wanted: Wanted) -> str:
    groups = (" | ".join(f"('{root}':* & !'{text}')" if root else f"'{text}'" for text, root in g) for g in wanted)
    return " & ".join(f"({group})" for group in groups)
