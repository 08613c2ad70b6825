"""Tickets, facts and entries. They are few and are read whole, so each is one JSON object."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, TypeVar

from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.core.text import decode, encode, to_json
from foldmem.core.times import from_micros, to_micros
from foldmem.store import changes
from foldmem.store.database import chunks, marks
from foldmem.store.open_namespace import OpenNamespace

R = TypeVar("R", Ticket, Fact, Entry)

_TYPES = {Ticket: "ticket", Fact: "fact", Entry: "entry"}
_TIMES = ("at", "expires", "stated", "ended")


def put(namespace: OpenNamespace, record: Ticket | Fact | Entry) -> int:
    """Add or replace it, and return its row."""
    fields = {key: to_micros(item) if isinstance(item, datetime) else item for key, item in record._asdict().items()}
    namespace.db.run(
        "INSERT INTO records (namespace, id, type, live, body) VALUES (?, ?, ?, ?, ?)"
        " ON CONFLICT (namespace, id) DO UPDATE SET live = excluded.live, body = excluded.body",
        *(namespace.row, record.id, _TYPES[type(record)], record.live, encode(to_json(fields))),
    )
    changes.touch(namespace, "record", record.id)
    return row_of(namespace, record.id)


def row_of(namespace: OpenNamespace, record_id: str) -> int:
    return namespace.db.value("SELECT n FROM records WHERE namespace = ? AND id = ?", namespace.row, record_id) or 0


def find(namespace: OpenNamespace, kind: type[R], record_id: str) -> R | None:
    select = "SELECT body FROM records WHERE namespace = ? AND id = ? AND type = ?"
    body = record_id.isascii() and namespace.db.value(select, namespace.row, record_id, _TYPES[kind])
    found: R | None = _record(_TYPES[kind], body) if body else None
    return found


def any_with_id(namespace: OpenNamespace, record_id: str) -> Ticket | Fact | Entry | None:
    row = namespace.db.row("SELECT type, body FROM records WHERE namespace = ? AND id = ?", namespace.row, record_id)
    return _record(*row) if row else None


def listing(namespace: OpenNamespace, kind: type[R], *, live: bool = False) -> list[R]:
    """In order of arrival: all, or only those that are current or waiting."""
    select = f"SELECT body FROM records WHERE namespace = ? AND type = ?{' AND live = TRUE' * live} ORDER BY n"
    return [_record(_TYPES[kind], body) for body in namespace.db.column(select, namespace.row, _TYPES[kind])]


def skills(namespace: OpenNamespace) -> list[Fact]:
    """Past ones too. Other facts are passed over without being parsed."""
    bodies = namespace.db.column(
        "SELECT body FROM records WHERE namespace = ? AND type = 'fact' ORDER BY n", namespace.row
    )
    return [_record("fact", body) for body in bodies if b'"kind":"skill"' in body]


def fact_rows(namespace: OpenNamespace) -> list[int]:
    return namespace.db.column(
        "SELECT n FROM records WHERE namespace = ? AND type = 'fact' AND live = TRUE", namespace.row
    )


def load_facts(namespace: OpenNamespace, rows: Sequence[int]) -> Iterator[tuple[int, int, Fact]]:
    """Each with its row and its namespace."""
    for some in chunks(rows):
        found = namespace.db.rows(f"SELECT n, namespace, body FROM records WHERE n IN ({marks(some)})", *some)
        yield from ((n, namespace_row, _record("fact", body)) for n, namespace_row, body in found)


@lru_cache(8_192)  # The curator reads every current fact for each ticket.
def _record(type_name: str, body: bytes) -> Any:
    fields = json.loads(decode(body))
    fields |= {key: tuple(item) for key, item in fields.items() if isinstance(item, list)}
    fields |= {key: from_micros(fields[key]) for key in _TIMES if fields.get(key) is not None}
    return next(kind for kind, name in _TYPES.items() if name == type_name)(**fields)
