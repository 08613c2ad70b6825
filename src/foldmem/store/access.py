"""The server's access tokens: what each may do, and how many requests it has made lately.

The counts are kept in the store or beside it, so that a rate limit holds across all replicas of a server.
"""

import json
import os
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from foldmem.core.times import from_micros, now, to_micros
from foldmem.store.database import Database, Row

TokenScope = Literal["read", "write", "review", "run"]

_RATE_PERIOD = timedelta(minutes=1)
_KEY_BYTES = 32
_COLUMNS = "id, name, scopes, namespaces, requests_per_minute, max_bytes, created, expires, revoked"


class TokenPermissions(NamedTuple):
    """A token's permissions and limits. The token itself is not stored."""

    id: str
    name: str
    scopes: list[str]  # Each is a `TokenScope`.
    namespaces: list[str] | None  # None means all of them.
    requests_per_minute: int  # 0 means no limit.
    max_bytes: int  # The largest body that a request may have.
    created: datetime
    expires: datetime
    revoked: datetime | None = None

    def covers(self, namespace: str) -> bool:
        """Return whether the token may be used on the namespace with this name."""
        return self.namespaces is None or namespace in self.namespaces


def signing_key(db: Database) -> bytes:
    """Return the secret that tokens are signed with, creating it on the first call."""
    with db.write():
        db.run("INSERT INTO signing_key (one, secret) VALUES (1, ?) ON CONFLICT DO NOTHING", os.urandom(_KEY_BYTES))
        return bytes(db.value("SELECT secret FROM signing_key"))


def add(db: Database, grant: TokenPermissions) -> None:
    """Store a new token's permissions."""
    db.run(
        f"INSERT INTO tokens ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)",
        grant.id,
        grant.name,
        json.dumps(grant.scopes),
        json.dumps(grant.namespaces),
        grant.requests_per_minute,
        grant.max_bytes,
        to_micros(grant.created),
        to_micros(grant.expires),
    )


def find(db: Database, token_id: str) -> TokenPermissions | None:
    """Return the permissions of the token with this id, even if it is revoked or expired, or None if it is unknown."""
    found = db.row(f"SELECT {_COLUMNS} FROM tokens WHERE id = ?", token_id)
    return _grant(found) if found else None


def listing(db: Database) -> list[TokenPermissions]:
    """Return the permissions of every token, oldest first."""
    found = db.rows(f"SELECT {_COLUMNS} FROM tokens ORDER BY created, id")
    return [_grant(columns) for columns in found]


def revoke(db: Database, token_id: str) -> bool:
    """Revoke a token. Return False if it is unknown or was revoked already."""
    changed = db.run("UPDATE tokens SET revoked = ? WHERE id = ? AND revoked IS NULL", to_micros(now()), token_id)
    return changed > 0


def count_request(db: Database, token_id: str) -> tuple[int, timedelta]:
    """Count a request. Return how many the token has made in its current minute, and how much of that minute is left.

    A token's minute starts with its first request after the previous minute has ended.
    """
    moment = now()
    minute_ago = to_micros(moment - _RATE_PERIOD)
    update = """
        UPDATE tokens
        SET requests = CASE WHEN counted_since > ? THEN requests + 1 ELSE 1 END,
            counted_since = CASE WHEN counted_since > ? THEN counted_since ELSE ? END
        WHERE id = ?
        RETURNING requests, counted_since
    """
    counts = db.request_counts
    with counts.write():
        if counts is not db:
            counts.run("INSERT INTO tokens (id) VALUES (?) ON CONFLICT DO NOTHING", token_id)
        requests, counted_since = counts.rows(update, minute_ago, minute_ago, to_micros(moment), token_id)[0]
    minute_ends = from_micros(counted_since) + _RATE_PERIOD
    return requests, minute_ends - moment


def _grant(columns: Row) -> TokenPermissions:
    token_id, name, scopes, namespaces, requests_per_minute, max_bytes, created, expires, revoked = columns
    return TokenPermissions(
        id=token_id,
        name=name,
        scopes=json.loads(scopes),
        namespaces=json.loads(namespaces),
        requests_per_minute=requests_per_minute,
        max_bytes=max_bytes,
        created=from_micros(created),
        expires=from_micros(expires),
        revoked=None if revoked is None else from_micros(revoked),
    )
