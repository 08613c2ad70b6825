"""Files on this machine that a namespace's text came from or went to. An erasure cannot reach them, and says so."""

import os

from foldmem.store.open_namespace import Scope


def add(scope: Scope, path: str) -> None:
    scope.db.run("INSERT INTO copies VALUES (?, ?) ON CONFLICT DO NOTHING", scope.n, os.fsencode(os.path.abspath(path)))


def existing(scope: Scope) -> list[str]:
    paths = scope.db.column("SELECT path FROM copies WHERE namespace = ? ORDER BY path", scope.n)
    return [os.fsdecode(path) for path in paths if os.path.exists(path)]
