"""Storing tickets, facts and entries. They are few and are read whole, so each is stored as one JSON object."""

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, TypeVar

from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.core.text import ERASED, decode, encode, to_json
from foldmem.core.times import from_micros, to_micros
from foldmem.store import changes, record_terms
from foldmem.store.database import batched, sql_placeholders
from foldmem.store.open_namespace import OpenNamespace

R = TypeVar("R", Ticket, Fact, Entry)

_TYPE_NAMES = {Ticket: "ticket", Fact: "fact", Entry: "entry"}
_TYPES = {name: record_type for record_type, name in _TYPE_NAMES.items()}
_TIME_FIELDS = ("at", "expires", "stated", "ended")


def put(namespace: OpenNamespace, record: Ticket | Fact | Entry) -> int:
    """Store a record, replacing any with the same id, and return its row id."""
    namespace.db.run(
        """
        INSERT INTO records (namespace, id, type, live, body) VALUES (?, ?, ?, ?, ?)
        ON CONFLICT (namespace, id) DO UPDATE SET live = excluded.live, body = excluded.body
        """,
        namespace.row,
        record.id,
        _TYPE_NAMES[type(record)],
        record.live,
        _serialise(record),
    )
    changes.touch(namespace, "record", record.id)
    row = row_of(namespace, record.id)
    if not record.live:  # An erased record's terms must go at once. Any other's come back when they are next needed.
        record_terms.drop(namespace, [row])
    return row


def row_of(namespace: OpenNamespace, record_id: str) -> int:
    """Return the row id of the record with this id, or 0 if there is none."""
    return namespace.db.value("SELECT n FROM records WHERE namespace = ? AND id = ?", namespace.row, record_id) or 0


def find(namespace: OpenNamespace, kind: type[R], record_id: str) -> R | None:
    """Return the record of this type that has this id, or None."""
    if not record_id.isascii():  # Then it is no id, and may be text that the database would refuse.
        return None
    type_name = _TYPE_NAMES[kind]
    select = "SELECT body FROM records WHERE namespace = ? AND id = ? AND type = ?"
    body = namespace.db.value(select, namespace.row, record_id, type_name)
    if body is None:
        return None
    record: R = _parse(type_name, body)
    return record


def find_any(namespace: OpenNamespace, record_id: str) -> Ticket | Fact | Entry | None:
    """Return the record that has this id, whatever its type, or None."""
    found = namespace.db.row("SELECT type, body FROM records WHERE namespace = ? AND id = ?", namespace.row, record_id)
    return _parse(*found) if found else None


def listing(namespace: OpenNamespace, kind: type[R], *, live: bool = False) -> list[R]:
    """Return the records of this type in order of arrival. With `live`, only those that are current or waiting."""
    type_name = _TYPE_NAMES[kind]
    select = "SELECT body FROM records WHERE namespace = ? AND type = ?"
    if live:
        select += " AND live = TRUE"
    bodies = namespace.db.column(f"{select} ORDER BY n", namespace.row, type_name)
    return [_parse(type_name, body) for body in bodies]


def load(namespace: OpenNamespace, rows: Iterable[int]) -> dict[int, Ticket | Fact | Entry]:
    """Return the records with these row ids, by row id, in order of arrival."""
    found = {}
    for batch in batched(sorted(rows)):
        select = f"SELECT n, type, body FROM records WHERE n IN ({sql_placeholders(batch)}) ORDER BY n"
        for row, type_name, body in namespace.db.rows(select, *batch):
            found[row] = _parse(type_name, body)
    return found


def load_of_type(namespace: OpenNamespace, kind: type[R], rows: Iterable[int]) -> list[R]:
    """Return those of the records with these row ids that have this type, in order of arrival."""
    return [record for record in load(namespace, rows).values() if isinstance(record, kind)]


def fact_ids(namespace: OpenNamespace, *, live: bool = False) -> dict[int, str]:
    """Return the id of every fact by its row id, in order of arrival. With `live`, only of those that are current."""
    select = "SELECT n, id FROM records WHERE namespace = ? AND type = 'fact'"
    if live:
        select += " AND live = TRUE"
    return dict(namespace.db.rows(f"{select} ORDER BY n", namespace.row))


def erased_ids(namespace: OpenNamespace) -> set[str]:
    """Return the ids of the records that are erased."""
    ended = "SELECT id, body AS text FROM records WHERE namespace = ? AND live = FALSE"
    select = f"SELECT id FROM ({ended}) AS ended WHERE {namespace.db.text_like}"
    return set(namespace.db.column(select, namespace.row, f'%"text":"{ERASED}"%'))


def skills(namespace: OpenNamespace) -> list[Fact]:
    """Return the facts that are skills, ended ones too, in order of arrival."""
    select = "SELECT body FROM records WHERE namespace = ? AND type = 'fact' ORDER BY n"
    bodies = namespace.db.column(select, namespace.row)
    return [_parse("fact", body) for body in bodies if b'"kind":"skill"' in body]  # Saves parsing the other facts.


def fact_rows(namespace: OpenNamespace) -> list[int]:
    """Return the row ids of the facts that have not ended."""
    select = "SELECT n FROM records WHERE namespace = ? AND type = 'fact' AND live = TRUE"
    return namespace.db.column(select, namespace.row)


def load_facts(namespace: OpenNamespace, rows: Sequence[int]) -> Iterator[tuple[int, int, Fact]]:
    """Yield the facts with these row ids, from any namespace, as (row id, namespace's row id, fact)."""
    for batch in batched(rows):
        select = f"SELECT n, namespace, body FROM records WHERE n IN ({sql_placeholders(batch)})"
        for row, namespace_row, body in namespace.db.rows(select, *batch):
            yield row, namespace_row, _parse("fact", body)


def _serialise(record: Ticket | Fact | Entry) -> bytes:
    fields = record._asdict()
    for name, value in fields.items():
        if isinstance(value, datetime):
            fields[name] = to_micros(value)
    return encode(to_json(fields))


@lru_cache(maxsize=8_192)  # Briefs and packs read every current fact again.
def _parse(type_name: str, body: bytes) -> Any:
    fields = json.loads(decode(body))
    for name, value in fields.items():
        if isinstance(value, list):
            fields[name] = tuple(value)
        elif name in _TIME_FIELDS and value is not None:
            fields[name] = from_micros(value)
    return _TYPES[type_name](**fields)
