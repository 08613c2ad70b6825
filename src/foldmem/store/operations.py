"""The appended record of changes that a union of two stores could not carry."""

import json

from foldmem.core.records import Operation
from foldmem.core.times import from_micros, now, to_micros
from foldmem.store.scope import Scope


def record(scope: Scope, kind: str, subject: str, **detail: object) -> None:
    scope.db.run("UPDATE namespaces SET sequence = sequence + 1, clock = clock + 1 WHERE n = ?", scope.n)
    origin, sequence, clock = scope.db.rows("SELECT origin, sequence, clock FROM namespaces WHERE n = ?", scope.n)[0]
    add(scope, Operation(origin, sequence, clock, kind, subject, detail, now()))


def add(scope: Scope, operation: Operation) -> None:
    """Keep an operation from any origin, and move the clock so that whatever we do next comes after it."""
    values = (*operation[:5], json.dumps(operation.detail), to_micros(operation.at))
    scope.db.run(
        "INSERT INTO operations (namespace, origin, sequence, clock, kind, subject, detail, at)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        *(scope.n, *values),
    )
    scope.db.run("UPDATE namespaces SET clock = ? WHERE n = ? AND clock < ?", operation.clock, scope.n, operation.clock)


def listing(scope: Scope) -> list[Operation]:
    rows = scope.db.rows(
        "SELECT origin, sequence, clock, kind, subject, detail, at FROM operations"
        " WHERE namespace = ? ORDER BY clock, origin",
        scope.n,
    )
    return [Operation._make((*row[:5], json.loads(row[5]), from_micros(row[6]))) for row in rows]
