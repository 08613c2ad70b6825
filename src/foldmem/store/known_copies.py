"""Files on this machine that a namespace's text came from or went to. An erasure cannot reach them, and says so."""

import os

from foldmem.store.open_namespace import OpenNamespace


def add(namespace: OpenNamespace, path: str) -> None:
    namespace.db.run(
        "INSERT INTO copies VALUES (?, ?) ON CONFLICT DO NOTHING", namespace.row, os.fsencode(os.path.abspath(path))
    )


def existing(namespace: OpenNamespace) -> list[str]:
    paths = namespace.db.column("SELECT path FROM copies WHERE namespace = ? ORDER BY path", namespace.row)
    return [os.fsdecode(path) for path in paths if os.path.exists(path)]
