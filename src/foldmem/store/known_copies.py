"""The files on this machine that a namespace's text came from or went to. An erasure lists them as out of its reach."""

import os

from foldmem.store.database import Database
from foldmem.store.open_namespace import OpenNamespace


def add(namespace: OpenNamespace, path: str) -> None:
    """Remember that this file or folder holds some of the namespace's text."""
    insert = "INSERT INTO copies (namespace, path) VALUES (?, ?) ON CONFLICT DO NOTHING"
    namespace.db.run(insert, namespace.row, os.fsencode(os.path.abspath(path)))


def existing(namespace: OpenNamespace) -> list[str]:
    """Return the remembered paths that still exist, sorted."""
    paths = namespace.db.column("SELECT path FROM copies WHERE namespace = ? ORDER BY path", namespace.row)
    return [os.fsdecode(path) for path in paths if os.path.exists(path)]


def holders(db: Database, path: str) -> list[str]:
    """Return the ids of the namespaces that have taken text from this file."""
    select = "SELECT id FROM namespaces n WHERE EXISTS (SELECT 1 FROM copies WHERE namespace = n.n AND path = ?)"
    return db.column(select, os.fsencode(os.path.abspath(path)))
