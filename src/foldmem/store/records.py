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
from foldmem.store.open_namespace import Scope

R = TypeVar("R", Ticket, Fact, Entry)

_TYPES = {Ticket: "ticket", Fact: "fact", Entry: "entry"}
_TIMES = ("at", "expires", "stated", "ended")


def put(scope: Scope, record: Ticket | Fact | Entry) -> int:
    """Add or replace it, and return its row."""
    fields = {key: to_micros(item) if isinstance(item, datetime) else item for key, item in record._asdict().items()}
    scope.db.run(
        "INSERT INTO records (namespace, id, type, live, body) VALUES (?, ?, ?, ?, ?)"
        " ON CONFLICT (namespace, id) DO UPDATE SET live = excluded.live, body = excluded.body",
        *(scope.n, record.id, _TYPES[type(record)], record.live, encode(to_json(fields))),
    )
    changes.touch(scope, "record", record.id)
    return row_of(scope, record.id)


def row_of(scope: Scope, record_id: str) -> int:
    return scope.db.value("SELECT n FROM records WHERE namespace = ? AND id = ?", scope.n, record_id) or 0


def find(scope: Scope, kind: type[R], record_id: str) -> R | None:
    select = "SELECT body FROM records WHERE namespace = ? AND id = ? AND type = ?"
    body = record_id.isascii() and scope.db.value(select, scope.n, record_id, _TYPES[kind])
    found: R | None = _record(_TYPES[kind], body) if body else None
    return found


def any_with_id(scope: Scope, record_id: str) -> Ticket | Fact | Entry | None:
    row = scope.db.row("SELECT type, body FROM records WHERE namespace = ? AND id = ?", scope.n, record_id)
    return _record(*row) if row else None


def listing(scope: Scope, kind: type[R], *, live: bool = False) -> list[R]:
    """In order of arrival: all, or only those that are current or waiting."""
    select = f"SELECT body FROM records WHERE namespace = ? AND type = ?{' AND live = TRUE' * live} ORDER BY n"
    return [_record(_TYPES[kind], body) for body in scope.db.column(select, scope.n, _TYPES[kind])]


def skills(scope: Scope) -> list[Fact]:
    """Past ones too. Other facts are passed over without being parsed."""
    bodies = scope.db.column("SELECT body FROM records WHERE namespace = ? AND type = 'fact' ORDER BY n", scope.n)
    return [_record("fact", body) for body in bodies if b'"kind":"skill"' in body]


def fact_rows(scope: Scope) -> list[int]:
    return scope.db.column("SELECT n FROM records WHERE namespace = ? AND type = 'fact' AND live = TRUE", scope.n)


def load_facts(scope: Scope, rows: Sequence[int]) -> Iterator[tuple[int, int, Fact]]:
    """Each with its row and its namespace."""
    for some in chunks(rows):
        found = scope.db.rows(f"SELECT n, namespace, body FROM records WHERE n IN ({marks(some)})", *some)
        yield from ((n, namespace, _record("fact", body)) for n, namespace, body in found)


@lru_cache(8_192)  # The curator reads every current fact for each ticket.
def _record(type_name: str, body: bytes) -> Any:
    fields = json.loads(decode(body))
    fields |= {key: tuple(item) for key, item in fields.items() if isinstance(item, list)}
    fields |= {key: from_micros(fields[key]) for key in _TIMES if fields.get(key) is not None}
    return next(kind for kind, name in _TYPES.items() if name == type_name)(**fields)
