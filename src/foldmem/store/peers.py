"""Storing a namespace's peers, which are the folders, repositories and servers that it is synced with.

A peer is known by its location. For each, the store also lists the bundles (files of changes) written or read there.
"""

import json
from typing import Any

from foldmem.store.open_namespace import OpenNamespace

_INHERITED = ("token", "key", "name")


def locations(namespace: OpenNamespace) -> list[str]:
    """Return the locations of the namespace's peers, sorted."""
    return namespace.db.column("SELECT location FROM peers WHERE namespace = ? ORDER BY location", namespace.row)


def written_to(namespace: OpenNamespace) -> list[str]:
    """Return the locations that hold bundles which this store wrote, even if it no longer syncs with them."""
    select = "SELECT DISTINCT location FROM bundles WHERE namespace = ? AND size IS NOT NULL"
    return namespace.db.column(select, namespace.row)


def state(namespace: OpenNamespace, location: str) -> dict[str, Any]:
    """Return what has been saved about a peer, such as its token. It is empty for an unknown peer."""
    saved = namespace.db.value("SELECT state FROM peers WHERE namespace = ? AND location = ?", namespace.row, location)
    found: dict[str, Any] = json.loads(saved or "{}")
    return found


def key(namespace: OpenNamespace, location: str) -> str | None:
    """Return the key that encrypts a folder or repository. It is the same for all namespaces, so any may have it."""
    states = namespace.db.column("SELECT state FROM peers WHERE location = ? ORDER BY namespace", location)
    keys = [state(namespace, location).get("key"), *(json.loads(saved).get("key") for saved in states)]
    return next(filter(None, keys), None)


def update(namespace: OpenNamespace, location: str, **changed: object) -> None:
    """Save these JSON values about a peer, and keep its others. An unknown peer is added."""
    new_state = state(namespace, location) | changed
    upsert = """
        INSERT INTO peers (namespace, location, state) VALUES (?, ?, ?)
        ON CONFLICT (namespace, location) DO UPDATE SET state = excluded.state
    """
    namespace.db.run(upsert, namespace.row, location, json.dumps(new_state))


def remove(namespace: OpenNamespace, location: str) -> bool:
    """Forget a peer, but not its bundles. Return whether it was known."""
    return namespace.db.run("DELETE FROM peers WHERE namespace = ? AND location = ?", namespace.row, location) > 0


def inherit(namespace: OpenNamespace, source: OpenNamespace) -> None:
    """Take over the peers of a namespace that is being merged into this one.

    Only each peer's token, key and name are copied: how far the source had synced means nothing in this namespace.
    """
    for location in locations(source):
        merged = {field: value for field, value in state(source, location).items() if field in _INHERITED}
        merged.update(state(namespace, location))
        merged["erasures"] = None  # So the next sync checks the peer's bundles for erased text again.
        update(namespace, location, **merged)


def bundles(namespace: OpenNamespace, location: str) -> dict[str, int | None]:
    """Return a peer's known bundles, by name: the size of each that was written here, and None for the others."""
    select = "SELECT name, size FROM bundles WHERE namespace = ? AND location = ?"
    return dict(namespace.db.rows(select, namespace.row, location))


def put_bundle(namespace: OpenNamespace, location: str, name: str, size: int | None) -> None:
    """Record a bundle that this store wrote, with its size, or one that it read, with None."""
    upsert = """
        INSERT INTO bundles (namespace, location, name, size) VALUES (?, ?, ?, ?)
        ON CONFLICT (namespace, location, name) DO UPDATE SET size = excluded.size
    """
    namespace.db.run(upsert, namespace.row, location, name, size)


def drop_bundle(namespace: OpenNamespace, location: str, name: str) -> None:
    """Forget a bundle. Its file is not touched."""
    delete = "DELETE FROM bundles WHERE namespace = ? AND location = ? AND name = ?"
    namespace.db.run(delete, namespace.row, location, name)
