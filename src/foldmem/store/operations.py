"""The appended record of changes that a union of two stores could not carry."""

import json
from collections.abc import Sequence

from foldmem.core.records import Operation
from foldmem.core.times import from_micros, now, to_micros
from foldmem.store.database import Row, marks
from foldmem.store.open_namespace import Scope

_MOST_CLOCK = 1 << 52  # Far enough below what readers refuse that our next operations still travel.
_SELECT = "SELECT origin, sequence, clock, kind, subject, detail, at FROM operations WHERE namespace = ?"


def record(scope: Scope, kind: str, subject: str, **detail: object) -> None:
    scope.db.run("UPDATE namespaces SET sequence = sequence + 1, clock = clock + 1 WHERE n = ?", scope.n)
    origin, sequence, clock = scope.db.rows("SELECT origin, sequence, clock FROM namespaces WHERE n = ?", scope.n)[0]
    add(scope, Operation(origin, sequence, clock, kind, subject, detail, now()))


def add(scope: Scope, operation: Operation) -> bool:
    """Keep an operation from any origin, and move the clock past it. Returns whether it is new."""
    values = (*operation[:5], json.dumps(operation.detail), to_micros(operation.at))
    added = scope.db.run(
        "INSERT INTO operations (namespace, origin, sequence, clock, kind, subject, detail, at)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        *(scope.n, *values),
    )
    clock = min(operation.clock, _MOST_CLOCK)
    scope.db.run("UPDATE namespaces SET clock = ? WHERE n = ? AND clock < ?", clock, scope.n, clock)
    return bool(added)


def listing(scope: Scope, *kinds: str) -> list[Operation]:
    """All, or those of these kinds, in the order that every store agrees on."""
    among = f" AND kind IN ({marks(kinds)})" if kinds else ""
    return list(map(_operation, scope.db.rows(f"{_SELECT}{among} ORDER BY clock, origin, at", scope.n, *kinds)))


def load(scope: Scope, rows: Sequence[int]) -> list[Operation]:
    return list(map(_operation, scope.db.rows(f"{_SELECT} AND n IN ({marks(rows)}) ORDER BY n", scope.n, *rows)))


def named_by(scope: Scope, kind: str) -> set[str]:
    """The ids of what was erased, or forgotten."""
    return {item for operation in listing(scope, kind) for item in operation.detail.get("ids", ())}


def count(scope: Scope, *kinds: str) -> int:
    select = f"SELECT count(*) FROM operations WHERE namespace = ? AND kind IN ({marks(kinds)})"
    return int(scope.db.value(select, scope.n, *kinds))


def _operation(row: Row) -> Operation:
    return Operation._make((*row[:5], json.loads(row[5]), from_micros(row[6])))
