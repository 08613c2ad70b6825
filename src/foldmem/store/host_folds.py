"""The folds that were made inside hosts, each found by a key that stands for the history that it was made for.

This is a cache. Without it a history is folded again, which costs the provider's prompt cache once.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from foldmem.core.text import decode, encode
from foldmem.core.times import from_micros, now, to_micros
from foldmem.store.database import Database, batched, sql_placeholders
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow


class Totals(NamedTuple):
    """How often a session was folded, and when. `turns` and `tokens` are what its latest map stands for."""

    folds: int
    at: datetime
    turns: int
    tokens: int


def save(namespace: OpenNamespace, key: str, session: SessionRow, turns: int, tokens: int, cut: str) -> None:
    """Save a fold, in place of any other with its key."""
    namespace.db.run("DELETE FROM host_folds WHERE key = ?", key)
    insert = "INSERT INTO host_folds VALUES (?, ?, ?, ?, ?, ?, ?)"
    namespace.db.run(insert, key, namespace.row, session.row, to_micros(now()), turns, tokens, encode(cut))


def save_beside(db: Database, old_key: str, new_key: str, cut: str) -> None:
    """Save a variant of a saved fold, for a longer history."""
    insert = """
        INSERT INTO host_folds SELECT ?, namespace, session, at, turns, tokens, ? FROM host_folds WHERE key = ?
        ON CONFLICT (key) DO UPDATE SET cut = excluded.cut
    """
    db.run(insert, new_key, encode(cut), old_key)


def find_last(db: Database, keys: Sequence[str]) -> str | None:
    """Return the fold of the last of these keys that has one. It may be in any namespace."""
    for batch in batched(keys[::-1]):
        saved = set(db.column(f"SELECT key FROM host_folds WHERE key IN ({sql_placeholders(batch)})", *batch))
        for key in batch:
            if key in saved:
                return decode(db.value("SELECT cut FROM host_folds WHERE key = ?", key))
    return None


def totals(namespace: OpenNamespace, session: SessionRow) -> Totals | None:
    """Return what was folded of a session, or None if nothing was."""
    select = "SELECT DISTINCT at, turns, tokens FROM host_folds WHERE session = ? ORDER BY at"
    rows = namespace.db.rows(select, session.row)
    if not rows:
        return None
    at, turns, tokens = rows[-1]
    return Totals(len(rows), from_micros(at), turns, tokens)


def sizes(namespace: OpenNamespace, session: SessionRow) -> list[int]:
    """Return how many turns each of a session's maps stood for."""
    return namespace.db.column("SELECT DISTINCT turns FROM host_folds WHERE session = ? ORDER BY turns", session.row)


def remove_everywhere(db: Database) -> None:
    """Forget every fold of the store, after an erasure. A map comes with a brief, which may quote any namespace."""
    db.run("DELETE FROM host_folds")
