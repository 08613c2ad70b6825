"""What ranking needs to know of many turns, without reading their text."""

from collections.abc import Sequence
from typing import NamedTuple

from foldmem.store.database import Database, chunks, marks


class Outline(NamedTuple):
    row: int
    parent: int | None
    session: int
    number: int
    role: str
    speaker: bytes | None
    at: int
    tokens: int


_COLUMNS = "t.n, t.parent, t.session, t.number, t.role, t.speaker, t.at, t.tokens"


def around(db: Database, rows: Sequence[int], reach: int) -> list[Outline]:
    """These turns, and those within `reach` turns of one in its session."""
    select = (
        f"SELECT {_COLUMNS} FROM turns t WHERE t.removal IS NULL AND t.n IN ("
        " SELECT near.n FROM turns s JOIN turns near ON near.session = s.session"
        " AND near.number BETWEEN s.number - ? AND s.number + ? WHERE s.n IN ({}))"
    )
    found = {row for chunk in chunks(rows) for row in db.rows(select.format(marks(chunk)), reach, reach, *chunk)}
    return list(map(Outline._make, found))


def passing(db: Database, rows: Sequence[int], role: str | None, host: str | None, during: range) -> set[int]:
    """Those of these turns that have this role, come from this host and were said then."""
    select = (
        "SELECT t.n FROM turns t JOIN sessions s ON s.n = t.session WHERE t.role = coalesce(?, t.role)"
        " AND coalesce(s.host, '') = coalesce(?, s.host, '') AND t.at >= ? AND t.at < ? AND t.n IN ({})"
    )
    wanted = role, host, during.start, during.stop
    return {n for chunk in chunks(rows) for n in db.column(select.format(marks(chunk)), *wanted, *chunk)}


def said_during(db: Database, namespaces: Sequence[int], during: range, most: int) -> list[int]:
    """People's turns before those of agents and tools, and otherwise the newest first."""
    return db.column(
        "SELECT n FROM (SELECT t.n, t.role FROM sessions s CROSS JOIN turns t"
        f" WHERE s.namespace IN ({marks(namespaces)}) AND s.active >= ? AND s.started < ?"
        " AND t.session = s.n AND t.at >= ? AND t.at < ? AND t.removal IS NULL LIMIT ?) AS said"
        " ORDER BY role != 'user', n DESC",
        *(*namespaces, during.start, during.stop, during.start, during.stop, most),
    )
