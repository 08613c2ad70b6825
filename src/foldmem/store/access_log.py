"""The server's audit log of writes.

Each entry keeps the receipt that its write was answered with, so a retry of that write can get the same answer.
"""

import json
from datetime import datetime
from typing import Any, NamedTuple

from foldmem.core.times import from_micros, now, to_micros
from foldmem.store.database import Database


class AuditEntry(NamedTuple):
    """One entry of the audit log. `token` and `name` are None for a command that was run on the store directly."""

    at: datetime
    token: str | None  # The token's id.
    name: str | None  # The token's name.
    namespace: str | None
    action: str
    receipt: dict[str, Any]


class Attempt(NamedTuple):
    """The two hashes by which a retried request is recognised: of its idempotency key, and of its content."""

    key: str
    request: str


def add(
    db: Database, token: str | None, namespace: str | None, action: str, receipt: object, attempt: Attempt | None = None
) -> None:
    """Append an entry, dated now. Pass `attempt` if the request may be retried."""
    retry_key, request_hash = attempt or (None, None)
    db.run(
        """
        INSERT INTO audit (at, token, namespace, action, receipt, retry_key, request_hash)
        VALUES (?, ?, ?, ?, ?, ?, ?)
        """,
        to_micros(now()),
        token,
        namespace,
        action,
        json.dumps(receipt),
        retry_key,
        request_hash,
    )


def find_attempt(db: Database, key: str) -> tuple[Attempt, dict[str, Any]] | None:
    """Return the attempt that already succeeded under this key, with its receipt, or None if there was none."""
    found = db.row("SELECT request_hash, receipt FROM audit WHERE retry_key = ?", key)
    if not found:
        return None
    request_hash, receipt = found
    return Attempt(key, request_hash), json.loads(receipt)


def was_added_by(db: Database, token: str, namespace: str, item_id: str) -> bool:
    """Return whether one of this token's syncs brought the pin or the summary with this id, as its receipt says."""
    select = "SELECT receipt FROM audit WHERE namespace = ? AND token = ? AND action = 'sync' AND receipt LIKE ?"
    receipts = db.column(select, namespace, token, f"%{item_id}%")
    return any(item_id in json.loads(receipt).get("added", ()) for receipt in receipts)


def latest(db: Database, namespace: str | None, limit: int) -> list[AuditEntry]:
    """Return the last `limit` entries of a namespace, or with None of the whole store, newest first."""
    select = """
        SELECT a.at, a.token, t.name, a.namespace, a.action, a.receipt
        FROM audit a
        LEFT JOIN tokens t ON t.id = a.token
    """
    if namespace is None:
        found = db.rows(f"{select} ORDER BY a.n DESC LIMIT ?", limit)
    else:
        found = db.rows(f"{select} WHERE a.namespace = ? ORDER BY a.n DESC LIMIT ?", namespace, limit)
    return [
        AuditEntry(from_micros(at), token, token_name, namespace_name, action, json.loads(receipt))
        for at, token, token_name, namespace_name, action, receipt in found
    ]
