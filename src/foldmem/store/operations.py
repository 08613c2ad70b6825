"""The log of operations: changes that other stores must be told of because they add no record, such as an unpin."""

import json
from collections.abc import Sequence

from foldmem.core.records import Operation
from foldmem.core.times import from_micros, now, to_micros
from foldmem.store.database import Row, sql_placeholders
from foldmem.store.open_namespace import OpenNamespace

# Another store can move our clock no further than this, so that our later operations stay below what readers refuse.
_MAX_CLOCK = 2**52

_SELECT = "SELECT origin, sequence, clock, kind, subject, detail, at FROM operations WHERE namespace = ?"


def record(namespace: OpenNamespace, kind: str, subject: str, **detail: object) -> None:
    """Store a new operation made by this store. `detail` takes JSON values, and never remembered text."""
    db = namespace.db
    db.run("UPDATE namespaces SET sequence = sequence + 1, clock = clock + 1 WHERE n = ?", namespace.row)
    origin, sequence, clock = db.rows("SELECT origin, sequence, clock FROM namespaces WHERE n = ?", namespace.row)[0]
    add(namespace, Operation(origin, sequence, clock, kind, subject, detail, now()))


def add(namespace: OpenNamespace, operation: Operation) -> bool:
    """Store an operation made by any store, and bring our clock up to its own. Return whether it was new."""
    added = namespace.db.run(
        """
        INSERT INTO operations (namespace, origin, sequence, clock, kind, subject, detail, at)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT DO NOTHING
        """,
        namespace.row,
        operation.origin,
        operation.sequence,
        operation.clock,
        operation.kind,
        operation.subject,
        json.dumps(operation.detail),
        to_micros(operation.at),
    )
    clock = min(operation.clock, _MAX_CLOCK)
    namespace.db.run("UPDATE namespaces SET clock = ? WHERE n = ? AND clock < ?", clock, namespace.row, clock)
    return added > 0


def listing(namespace: OpenNamespace, *kinds: str) -> list[Operation]:
    """Return the operations of these kinds, or of all kinds, in the order that every store agrees on."""
    select = _SELECT
    if kinds:
        select += f" AND kind IN ({sql_placeholders(kinds)})"
    found = namespace.db.rows(f"{select} ORDER BY clock, origin, at", namespace.row, *kinds)
    return [_operation(columns) for columns in found]


def about(namespace: OpenNamespace, kind: str, subject: str) -> list[Operation]:
    """Return the operations of this kind that have this subject."""
    found = namespace.db.rows(f"{_SELECT} AND kind = ? AND subject = ?", namespace.row, kind, subject)
    return [_operation(columns) for columns in found]


def load(namespace: OpenNamespace, rows: Sequence[int]) -> list[Operation]:
    """Return the operations with these row ids, in the order in which they were stored."""
    found = namespace.db.rows(f"{_SELECT} AND n IN ({sql_placeholders(rows)}) ORDER BY n", namespace.row, *rows)
    return [_operation(columns) for columns in found]


def ids_listed_by(namespace: OpenNamespace, kind: str) -> set[str]:
    """Return every id that an operation of this kind lists. For `erase`, those are the ids of all that was erased."""
    ids: set[str] = set()
    for operation in listing(namespace, kind):
        ids.update(operation.detail.get("ids", ()))
    return ids


def count(namespace: OpenNamespace, *kinds: str) -> int:
    """Return how many operations of these kinds the namespace has."""
    select = f"SELECT count(*) FROM operations WHERE namespace = ? AND kind IN ({sql_placeholders(kinds)})"
    return int(namespace.db.value(select, namespace.row, *kinds))


def _operation(columns: Row) -> Operation:
    origin, sequence, clock, kind, subject, detail, at = columns
    return Operation(origin, sequence, clock, kind, subject, json.loads(detail), from_micros(at))
