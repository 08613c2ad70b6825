"""A store in a SQLite file."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from foldmem.core.errors import StoreError
from foldmem.store.database import CLOSED, Database
from foldmem.store.sqlite import terms

if TYPE_CHECKING:
    from foldmem.store.terms import Postings
    from foldmem.store.upkeep import Housekeeping

APPLICATION_ID = int.from_bytes(b"fold")


class SQLite(Database):
    failure = sqlite3.Error
    text_like = "CAST(text AS TEXT) LIKE ?"

    def __init__(self, path: str, wait: float) -> None:
        super().__init__(path, path)
        self.wait = wait
        with self.explained():
            if not os.path.exists(path):
                os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
            self.connection = sqlite3.connect(path, timeout=wait, isolation_level=None, check_same_thread=False)
            self.run("PRAGMA synchronous = FULL")  # In WAL mode, NORMAL may lose a commit to a power cut.

    def close(self) -> None:
        self.connection.close()

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        self.connection.executemany(sql, rows)

    def insert(self, sql: str, *values: object) -> int:
        return self._execute(sql, values).lastrowid or 0

    def exclude_writers(self, namespace: int) -> None:
        """A writer holds the whole file already."""

    def define(self, statement: str) -> None:
        self.run(statement)

    def version(self) -> int:
        version: int = self.value("PRAGMA user_version")
        is_ours = self.value("PRAGMA application_id") == APPLICATION_ID
        if not is_ours and (version or self.row("SELECT 1 FROM sqlite_master")):
            raise StoreError(f"{self.path} is another program's database. Give foldmem a path of its own.")
        return version

    @contextmanager
    def migrating(self, version: int) -> Iterator[None]:
        self._use_wal()
        with self.write():
            yield
            self.run(f"PRAGMA application_id = {APPLICATION_ID}")
            self.run(f"PRAGMA user_version = {version}")

    @property
    def postings(self) -> "Postings":
        return terms

    @property
    def housekeeping(self) -> "Housekeeping":
        from foldmem.store.sqlite.housekeeping import FileKeeping

        return FileKeeping(self)

    def _execute(self, sql: str, values: Sequence[object]) -> sqlite3.Cursor:
        return self.connection.execute(sql, values)

    def _begin(self, writes: bool) -> None:
        # Taking the lock first makes writers queue. A reader that turns writer would fail at once instead.
        self.run("BEGIN IMMEDIATE" if writes else "BEGIN")

    def _use_wal(self) -> None:
        """SQLite does not wait for the lock that this needs, so we do."""
        deadline = time.monotonic() + self.wait
        with self.explained():
            while True:
                try:
                    self.run("PRAGMA page_size = 8192")
                    self.value("PRAGMA journal_mode = WAL")
                    return
                except sqlite3.OperationalError as error:
                    if "BUSY" not in error.sqlite_errorname or time.monotonic() > deadline:
                        raise
                    time.sleep(0.01)

    def _explanation(self, error: Exception) -> StoreError:
        if "no such module: fts5" in str(error):
            return StoreError(
                f"this Python's SQLite ({sqlite3.sqlite_version}) was built without FTS5, which foldmem needs. "
                "Use a Python from python.org, uv or conda."
            )
        if "closed database" in str(error):
            return StoreError(CLOSED)
        kind = getattr(error, "sqlite_errorname", "_").split("_")[1]
        remedy = {
            "BUSY": "Another process is holding it; try again when that has finished.",
            "FULL": "Free some disk space and try again; everything acknowledged is safe.",
            "IOERR": "Check that the disk has space; everything acknowledged is safe.",
            "READONLY": "Make the file and its folder writable.",
            "CANTOPEN": "Check that this is a file, in a folder that you may write to.",
            "NOTADB": "Restore it from a backup, or move it away to start a new store.",
        }.get(kind, "Run: foldmem repair")
        return StoreError(f"{self.path}: {error}. {remedy}")
