"""The audit log. A row holds the receipt that its write was answered with, so it also answers that write's retry."""

import json
from datetime import datetime
from typing import Any, NamedTuple

from foldmem.core.times import from_micros, now, to_micros
from foldmem.store.database import Database


class Audited(NamedTuple):
    at: datetime
    token: str | None  # None, as is the name, for a command run on the store itself.
    name: str | None
    namespace: str | None
    action: str
    receipt: dict[str, Any]


class Attempt(NamedTuple):
    """Hashes that know a request again."""

    key: str
    request: str


def add(
    db: Database, token: str | None, namespace: str | None, action: str, receipt: object, attempt: Attempt | None = None
) -> None:
    db.run(
        "INSERT INTO audit (at, token, namespace, action, receipt, retry_key, request_hash)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        *(to_micros(now()), token, namespace, action, json.dumps(receipt), *(attempt or (None, None))),
    )


def earlier(db: Database, key: str) -> tuple[Attempt, dict[str, Any]] | None:
    """The attempt that succeeded under this key, and its receipt."""
    row = db.row("SELECT request_hash, receipt FROM audit WHERE retry_key = ?", key)
    return (Attempt(key, row[0]), json.loads(row[1])) if row else None


def latest(db: Database, namespace: str | None, limit: int) -> list[Audited]:
    """The newest first: of one namespace, or of the whole store."""
    where, values = ("", ()) if namespace is None else ("WHERE a.namespace = ?", (namespace,))
    rows = db.rows(
        "SELECT a.at, a.token, t.name, a.namespace, a.action, a.receipt"
        f" FROM audit a LEFT JOIN tokens t ON t.id = a.token {where} ORDER BY a.n DESC LIMIT ?",
        *(*values, limit),
    )
    return [Audited._make((from_micros(at), *middle, json.loads(receipt))) for at, *middle, receipt in rows]
