"""Tokens: what each may do, and how much it has asked lately. Every replica reads and counts here."""

import json
import os
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from foldmem.core.times import from_micros, now, to_micros
from foldmem.store.database import Database, Row

Right = Literal["read", "write", "review", "run"]
MINUTE = timedelta(minutes=1)


class Grant(NamedTuple):
    """What a token stands for."""

    id: str
    name: str
    scopes: list[str]
    namespaces: list[str] | None  # None is all of them.
    requests_per_minute: int  # 0 is no limit.
    max_bytes: int  # Of one request's body.
    created: datetime
    expires: datetime
    revoked: datetime | None = None

    def covers(self, namespace: str) -> bool:
        return self.namespaces is None or namespace in self.namespaces


_SELECT = f"SELECT {', '.join(Grant._fields)} FROM tokens"


def signing_key(db: Database) -> bytes:
    """Whoever asks first makes it."""
    with db.write():
        db.run("INSERT INTO signing_key VALUES (1, ?) ON CONFLICT DO NOTHING", os.urandom(32))
        return bytes(db.value("SELECT secret FROM signing_key"))


def add(db: Database, grant: Grant) -> None:
    db.run(
        f"INSERT INTO tokens ({', '.join(Grant._fields)}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)",
        *(grant.id, grant.name, json.dumps(grant.scopes), json.dumps(grant.namespaces)),
        *(grant.requests_per_minute, grant.max_bytes, to_micros(grant.created), to_micros(grant.expires)),
    )


def find(db: Database, token_id: str) -> Grant | None:
    row = db.row(f"{_SELECT} WHERE id = ?", token_id)
    return _grant(row) if row else None


def listing(db: Database) -> list[Grant]:
    return [_grant(row) for row in db.rows(f"{_SELECT} ORDER BY created, id")]


def revoke(db: Database, token_id: str) -> bool:
    """Whether it was this call that revoked it."""
    return bool(db.run("UPDATE tokens SET revoked = ? WHERE id = ? AND revoked IS NULL", to_micros(now()), token_id))


def count_request(db: Database, token_id: str) -> tuple[int, timedelta]:
    """How many requests the token's current minute has had, and what is left of it. Its first request starts it."""
    moment = now()
    at, over = to_micros(moment), to_micros(moment - MINUTE)
    ((requests, since),) = db.rows(
        "UPDATE tokens SET requests = CASE WHEN counted_since > ? THEN requests + 1 ELSE 1 END,"
        " counted_since = CASE WHEN counted_since > ? THEN counted_since ELSE ? END"
        " WHERE id = ? RETURNING requests, counted_since",
        *(over, over, at, token_id),
    )
    return requests, from_micros(since) + MINUTE - moment


def _grant(row: Row) -> Grant:
    token_id, name, scopes, namespaces, rate, max_bytes, *times = row
    moments = (None if each is None else from_micros(each) for each in times)
    return Grant._make((token_id, name, json.loads(scopes), json.loads(namespaces), rate, max_bytes, *moments))
