"""The appended record of changes that a union of two stores could not carry."""

import json
from collections.abc import Sequence

from foldmem.core.records import Operation
from foldmem.core.times import from_micros, now, to_micros
from foldmem.store.database import Row, marks
from foldmem.store.open_namespace import OpenNamespace

_MOST_CLOCK = 1 << 52  # Far enough below what readers refuse that our next operations still travel.
_SELECT = "SELECT origin, sequence, clock, kind, subject, detail, at FROM operations WHERE namespace = ?"


def record(namespace: OpenNamespace, kind: str, subject: str, **detail: object) -> None:
    namespace.db.run("UPDATE namespaces SET sequence = sequence + 1, clock = clock + 1 WHERE n = ?", namespace.row)
    origin, sequence, clock = namespace.db.rows(
        "SELECT origin, sequence, clock FROM namespaces WHERE n = ?", namespace.row
    )[0]
    add(namespace, Operation(origin, sequence, clock, kind, subject, detail, now()))


def add(namespace: OpenNamespace, operation: Operation) -> bool:
    """Keep an operation from any origin, and move the clock past it. Returns whether it is new."""
    values = (*operation[:5], json.dumps(operation.detail), to_micros(operation.at))
    added = namespace.db.run(
        "INSERT INTO operations (namespace, origin, sequence, clock, kind, subject, detail, at)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        *(namespace.row, *values),
    )
    clock = min(operation.clock, _MOST_CLOCK)
    namespace.db.run("UPDATE namespaces SET clock = ? WHERE n = ? AND clock < ?", clock, namespace.row, clock)
    return bool(added)


def listing(namespace: OpenNamespace, *kinds: str) -> list[Operation]:
    """All, or those of these kinds, in the order that every store agrees on."""
    among = f" AND kind IN ({marks(kinds)})" if kinds else ""
    return list(
        map(_operation, namespace.db.rows(f"{_SELECT}{among} ORDER BY clock, origin, at", namespace.row, *kinds))
    )


def load(namespace: OpenNamespace, rows: Sequence[int]) -> list[Operation]:
    return list(
        map(_operation, namespace.db.rows(f"{_SELECT} AND n IN ({marks(rows)}) ORDER BY n", namespace.row, *rows))
    )


def named_by(namespace: OpenNamespace, kind: str) -> set[str]:
    """The ids of what was erased, or forgotten."""
    return {item for operation in listing(namespace, kind) for item in operation.detail.get("ids", ())}


def count(namespace: OpenNamespace, *kinds: str) -> int:
    select = f"SELECT count(*) FROM operations WHERE namespace = ? AND kind IN ({marks(kinds)})"
    return int(namespace.db.value(select, namespace.row, *kinds))


def _operation(row: Row) -> Operation:
    return Operation._make((*row[:5], json.loads(row[5]), from_micros(row[6])))
