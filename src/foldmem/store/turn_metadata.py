"""The queries by which a search filters and ranks many turns without loading them.

Turns are given by their row ids, and times as ranges of microseconds.
"""

from collections.abc import Sequence
from typing import NamedTuple

from foldmem.store import bodies
from foldmem.store.database import Database, Row, batched, sql_placeholders

# A result is not the person's if the index knows that it answers an ordinary call which they did not refuse.
_MAY_HAVE_ROLE = {
    None: "TRUE",
    "assistant": "t.role = 'assistant'",
    "tool": "t.role = 'tool'",
    "user": """
        t.role = 'user' OR t.role = 'tool' AND NOT EXISTS (
            SELECT 1 FROM work_calls c
            WHERE c.answer = t.n AND c.outcome IN ('passed', 'failed') AND c.kind NOT IN ('other', 'bookkeeping')
        )
    """,
    "system": "t.role IN ('system', 'user')",
}


class TurnMetadata(NamedTuple):
    """A turn without its content. The values are left as they are stored, since a search reads thousands."""

    row: int
    parent: int | None  # The row id of the turn before it.
    session: int  # The row id of the session in which it was first said.
    number: int  # Its position in the session, from 1.
    role: str
    speaker: bytes | None
    at: int
    tokens: int


class Origin(NamedTuple):
    """Where and when a turn was said."""

    row: int
    id: str
    session: str
    role: str
    at: int
    is_indexed: bool  # Whether the index of what was done has caught up with its session.


def origins(db: Database, rows: Sequence[int]) -> list[Origin]:
    """Return the origins of these turns, in no order."""
    found = []
    for batch in batched(rows):
        select = f"""
            SELECT t.n, t.id, s.name, t.role, t.at, coalesce(w.is_whole, FALSE) FROM turns t
            JOIN sessions s ON s.n = t.session
            LEFT JOIN work_sessions w ON w.session = t.session
            WHERE t.n IN ({sql_placeholders(batch)})
        """
        found += db.rows(select, *batch)
    return list(map(Origin._make, found))


def around(db: Database, rows: Sequence[int], reach: int) -> list[TurnMetadata]:
    """Return these turns, and all within `reach` turns of one in the same session, except erased and pruned ones."""
    found: set[Row] = set()
    for batch in batched(rows):
        select = f"""
            SELECT t.n, t.parent, t.session, t.number, t.role, t.speaker, t.at, t.tokens
            FROM turns t
            WHERE t.removal IS NULL AND t.n IN (
                SELECT near.n FROM turns given
                JOIN turns near
                    ON near.session = given.session AND near.number BETWEEN given.number - ? AND given.number + ?
                WHERE given.n IN ({sql_placeholders(batch)})
            )
        """
        found.update(db.rows(select, reach, reach, *batch))
    return list(map(TurnMetadata._make, found))


def matching_filters(db: Database, rows: Sequence[int], role: str | None, host: str | None, during: range) -> set[int]:
    """Return those of these turns that may have this role, come from this host and were said then. None allows any.

    A person's words can be in a tool's result, and a program's in a user's turn, so the text has the last word.
    """
    found: set[int] = set()
    for batch in batched(rows):
        select = f"""
            SELECT t.n FROM turns t
            JOIN sessions s ON s.n = t.session
            WHERE ({_MAY_HAVE_ROLE[role]})
            AND coalesce(s.host, '') = coalesce(?, s.host, '')
            AND t.at >= ? AND t.at < ?
            AND t.n IN ({sql_placeholders(batch)})
        """
        found.update(db.column(select, host, during.start, during.stop, *batch))
    return found


def holding(db: Database, rows: Sequence[int], word: str, limit: int) -> list[int]:
    """Return about `limit` of these turns, the earliest given first, whose stored bytes have a lower-case ASCII word.

    This is many times quicker than loading them.
    """
    wanted = word.encode()
    found: list[int] = []
    for batch in batched(rows):
        select = f"SELECT turn, text, parts FROM bodies WHERE turn IN ({sql_placeholders(batch)})"
        for row, text, parts in db.rows(select, *batch):
            if wanted in bodies.unpacked(text).lower() or (parts and wanted in parts.lower()):
                found.append(row)
        if len(found) >= limit:
            break
    return found


def latest_first(db: Database, namespaces: Sequence[int], during: range) -> list[int]:
    """Return all the turns that were said then, except erased and pruned ones, the latest first."""
    select = f"""
        SELECT n FROM turns
        WHERE namespace IN ({sql_placeholders(namespaces)}) AND at >= ? AND at < ? AND removal IS NULL
        ORDER BY at DESC, n DESC
    """
    return db.column(select, *namespaces, during.start, during.stop)


def said_during(db: Database, namespaces: Sequence[int], during: range, limit: int) -> list[int]:
    """Take any `limit` turns that were said then, and sort them: users' turns first, and then the last stored."""
    # CROSS JOIN makes SQLite choose the sessions of that time first, and read only their turns.
    select = f"""
        SELECT n FROM (
            SELECT t.n, t.role FROM sessions s CROSS JOIN turns t
            WHERE s.namespace IN ({sql_placeholders(namespaces)}) AND s.active >= ? AND s.started < ?
            AND t.session = s.n AND t.at >= ? AND t.at < ? AND t.removal IS NULL
            LIMIT ?
        ) AS said
        ORDER BY role != 'user', n DESC
    """
    return db.column(select, *namespaces, during.start, during.stop, during.start, during.stop, limit)
