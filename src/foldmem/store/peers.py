"""The folders, repositories and servers that a namespace is synced with, and the bundles written or read there."""

import json
from typing import Any

from foldmem.store.open_namespace import OpenNamespace


def locations(namespace: OpenNamespace) -> list[str]:
    return namespace.db.column("SELECT location FROM peers WHERE namespace = ? ORDER BY location", namespace.row)


def written_to(namespace: OpenNamespace) -> list[str]:
    """Where this store has bundles of its own, even if it no longer syncs there."""
    return namespace.db.column(
        "SELECT DISTINCT location FROM bundles WHERE namespace = ? AND size IS NOT NULL", namespace.row
    )


def state(namespace: OpenNamespace, location: str) -> dict[str, Any]:
    select = "SELECT state FROM peers WHERE namespace = ? AND location = ?"
    found: dict[str, Any] = json.loads(namespace.db.value(select, namespace.row, location) or "{}")
    return found


def update(namespace: OpenNamespace, location: str, **changed: object) -> None:
    namespace.db.run(
        "INSERT INTO peers VALUES (?, ?, ?) ON CONFLICT (namespace, location) DO UPDATE SET state = excluded.state",
        *(namespace.row, location, json.dumps(state(namespace, location) | changed)),
    )


def remove(namespace: OpenNamespace, location: str) -> bool:
    return bool(namespace.db.run("DELETE FROM peers WHERE namespace = ? AND location = ?", namespace.row, location))


def inherit(namespace: OpenNamespace, source: OpenNamespace) -> None:
    """The source's peers, with their tokens. Its positions mean nothing in our feeds."""
    for location in locations(source):
        kept = {key: value for key, value in state(source, location).items() if key in ("token", "name")}
        update(namespace, location, **kept | state(namespace, location) | {"erasures": None})


def bundles(namespace: OpenNamespace, location: str) -> dict[str, int | None]:
    """By name: the size of one that was written here, and None for one that was read."""
    return dict(
        namespace.db.rows(
            "SELECT name, size FROM bundles WHERE namespace = ? AND location = ?", namespace.row, location
        )
    )


def put_bundle(namespace: OpenNamespace, location: str, name: str, size: int | None) -> None:
    namespace.db.run(
        "INSERT INTO bundles VALUES (?, ?, ?, ?) ON CONFLICT (namespace, location, name)"
        " DO UPDATE SET size = excluded.size",
        *(namespace.row, location, name, size),
    )


def drop_bundle(namespace: OpenNamespace, location: str, name: str) -> None:
    namespace.db.run(
        "DELETE FROM bundles WHERE namespace = ? AND location = ? AND name = ?", namespace.row, location, name
    )
