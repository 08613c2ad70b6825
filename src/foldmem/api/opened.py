"""An open store, which the other parts of `Memory` stand on."""

import os
from collections.abc import Callable
from typing import Self

from foldmem.core.text import checked_name
from foldmem.machine import settings
from foldmem.machine.repository import current_project
from foldmem.store.database import Database
from foldmem.store.schema import migrate
from foldmem.store.scope import Scope

Path = str | os.PathLike[str]
Progress = Callable[[int, int], None]  # Told how much is done, and how much there is.


class Opened:
    def __init__(self, path: Path | None = None, namespace: str | None = None) -> None:
        self._settings = settings.load()
        named = self._settings.namespace if namespace is None else namespace
        owner = current_project() if named is None else checked_name(named, "namespace")
        self._db = Database(settings.store_path(os.fspath(path) if path else self._settings.url))
        try:
            migrate(self._db)
            self._scope = Scope(self._db, owner)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    @property
    def namespace(self) -> str:
        return self._scope.name
