"""The folders, repositories and servers that a namespace is synced with, and the bundles written or read there."""

import json
from typing import Any

from foldmem.store.open_namespace import Scope


def locations(scope: Scope) -> list[str]:
    return scope.db.column("SELECT location FROM peers WHERE namespace = ? ORDER BY location", scope.n)


def written_to(scope: Scope) -> list[str]:
    """Where this store has bundles of its own, even if it no longer syncs there."""
    return scope.db.column("SELECT DISTINCT location FROM bundles WHERE namespace = ? AND size IS NOT NULL", scope.n)


def state(scope: Scope, location: str) -> dict[str, Any]:
    select = "SELECT state FROM peers WHERE namespace = ? AND location = ?"
    found: dict[str, Any] = json.loads(scope.db.value(select, scope.n, location) or "{}")
    return found


def update(scope: Scope, location: str, **changed: object) -> None:
    scope.db.run(
        "INSERT INTO peers VALUES (?, ?, ?) ON CONFLICT (namespace, location) DO UPDATE SET state = excluded.state",
        *(scope.n, location, json.dumps(state(scope, location) | changed)),
    )


def remove(scope: Scope, location: str) -> bool:
    return bool(scope.db.run("DELETE FROM peers WHERE namespace = ? AND location = ?", scope.n, location))


def inherit(scope: Scope, source: Scope) -> None:
    """The source's peers, with their tokens. Its positions mean nothing in our feeds."""
    for location in locations(source):
        kept = {key: value for key, value in state(source, location).items() if key in ("token", "name")}
        update(scope, location, **kept | state(scope, location) | {"erasures": None})


def bundles(scope: Scope, location: str) -> dict[str, int | None]:
    """By name: the size of one that was written here, and None for one that was read."""
    return dict(scope.db.rows("SELECT name, size FROM bundles WHERE namespace = ? AND location = ?", scope.n, location))


def put_bundle(scope: Scope, location: str, name: str, size: int | None) -> None:
    scope.db.run(
        "INSERT INTO bundles VALUES (?, ?, ?, ?) ON CONFLICT (namespace, location, name)"
        " DO UPDATE SET size = excluded.size",
        *(scope.n, location, name, size),
    )


def drop_bundle(scope: Scope, location: str, name: str) -> None:
    scope.db.run("DELETE FROM bundles WHERE namespace = ? AND location = ? AND name = ?", scope.n, location, name)
