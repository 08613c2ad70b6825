"""A SQLite connection with transactions that keep their word. What is particular to SQLite starts here."""

import os
import sqlite3
import time
from _thread import RLock  # As threading.RLock, without that module's import time.
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, TypeVar

from foldmem.core.errors import StoreError

T = TypeVar("T")
Row = tuple[Any, ...]

WAIT_SECONDS = 60


class Database:
    """Statements run inside `read()` or `write()`. Both nest, and threads take turns."""

    def __init__(self, path: str, wait: float = WAIT_SECONDS) -> None:
        """`wait` is how many seconds to wait for another writer."""
        self.path, self.wait = path, wait
        self.read_only = False
        self._lock = RLock()
        with self.explained():
            if not os.path.exists(path):
                os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
            self.connection = sqlite3.connect(path, wait, isolation_level=None, check_same_thread=False)
            self.run("PRAGMA synchronous = FULL")  # In WAL mode, NORMAL may lose a commit to a power cut.

    def close(self) -> None:
        self.connection.close()

    def read(self) -> AbstractContextManager[None]:
        """A consistent view, whatever others write meanwhile."""
        return self._transaction("BEGIN")

    def write(self) -> AbstractContextManager[None]:
        """All or nothing, and on disk when the block ends."""
        if self.read_only:
            raise StoreError("memory is read-only here, by the read_only setting. Tell whoever started you instead.")
        # Taking the lock first makes writers queue. A reader that turns writer would fail at once instead.
        return self._transaction("BEGIN IMMEDIATE")

    def run(self, sql: str, *values: object) -> int:
        """Run a statement, and return how many rows it changed."""
        return self.connection.execute(sql, values).rowcount

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        self.connection.executemany(sql, rows)

    def insert(self, sql: str, *values: object) -> int:
        """Run an INSERT, and return the new row's number."""
        return self.connection.execute(sql, values).lastrowid or 0

    def rows(self, sql: str, *values: object) -> list[Row]:
        return self.connection.execute(sql, values).fetchall()

    def row(self, sql: str, *values: object) -> Row | None:
        return next(iter(self.rows(sql, *values)), None)

    def value(self, sql: str, *values: object) -> Any:
        return (self.row(sql, *values) or (None,))[0]

    def column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self.connection.execute(sql, values)]

    def try_writing(self) -> None:
        """Raise whatever a write would, and change nothing."""
        with self.write():
            self.run(f"PRAGMA user_version = {self.value('PRAGMA user_version')}")

    def use_wal(self) -> None:
        """Switch a new file to WAL. SQLite does not wait for the lock that this needs, so we do."""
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

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Hold the connection, and turn its failures into advice."""
        with self._lock:
            try:
                yield
            except sqlite3.Error as error:
                raise StoreError(self._advice(error)) from error

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self.explained():
            if self.connection.in_transaction:
                yield
                return
            self.run(begin)
            try:
                yield
                self.run("COMMIT")
            except BaseException:
                with suppress(sqlite3.Error):
                    self.connection.rollback()
                raise

    def _advice(self, error: sqlite3.Error) -> str:
        if "no such module: fts5" in str(error):
            return (
                f"this Python's SQLite ({sqlite3.sqlite_version}) was built without FTS5, which foldmem needs. "
                "Use a Python from python.org, uv or conda."
            )
        if "closed database" in str(error):
            return "this memory is closed. Open it again with foldmem.open()."
        kind = getattr(error, "sqlite_errorname", "_").split("_")[1]
        remedy = {
            "BUSY": "Another process is holding it; try again when that has finished.",
            "FULL": "Free some disk space and try again; everything acknowledged is safe.",
            "IOERR": "Check that the disk has space; everything acknowledged is safe.",
            "READONLY": "Make the file and its folder writable.",
            "CANTOPEN": "Check that this is a file, in a folder that you may write to.",
            "NOTADB": "Restore it from a backup, or move it away to start a new store.",
        }.get(kind, "Run: foldmem repair")
        return f"{self.path}: {error}. {remedy}"


def marks(values: Sequence[object]) -> str:
    """Placeholders for `IN (…)`."""
    return ",".join("?" * len(values))


def chunks(values: Sequence[T], length: int = 500) -> Iterator[Sequence[T]]:
    return (values[start : start + length] for start in range(0, len(values), length))
