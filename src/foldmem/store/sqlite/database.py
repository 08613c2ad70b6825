"""A store in a SQLite file."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from foldmem.core.errors import StoreError
from foldmem.store.database import CLOSED, Access, Database, Housekeeping, Postings
from foldmem.store.sqlite import terms

APPLICATION_ID = int.from_bytes(b"fold")  # In the file's header, it marks the file as foldmem's.
PAGE_BYTES = 8_192
REPAIR_ADVICE = "Run: foldmem repair"

_RETRY_SECONDS = 0.001
_LOCK_ATTEMPT_MS = 8  # SQLite looks at the lock after 1, 3 and 8 ms, and then ever more rarely.
_REQUEST_COUNTS = """
    CREATE TABLE IF NOT EXISTS tokens (
        id TEXT PRIMARY KEY, counted_since BIGINT NOT NULL DEFAULT 0, requests BIGINT NOT NULL DEFAULT 0
    )
"""

# By the name of SQLite's primary result code.
_REMEDIES = {
    "BUSY": "Another process is holding it; try again when that has finished.",
    "FULL": "Free some disk space and try again; everything acknowledged is safe.",
    "IOERR": "Check that the disk has space; everything acknowledged is safe.",
    "READONLY": "Make the file and its folder writable.",
    "CANTOPEN": "Check that this is a file, in a folder that you may write to.",
    "NOTADB": "Restore it from a backup, or move it away to start a new store.",
}


class SQLite(Database):
    """A connection to a SQLite file."""

    driver_error = sqlite3.Error
    text_like = "CAST(text AS TEXT) LIKE ?"

    def __init__(self, path: str, wait: float) -> None:
        """Open the file. If it is missing, create it so that only its owner can read it."""
        super().__init__(location=path, wait=wait, path=path)
        self._usual_wait_ms = round(wait * 1000)
        self._request_counts: SQLite | None = None
        with self.guarded():
            if not os.path.exists(path):
                os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
            self.connection = sqlite3.connect(path, timeout=wait, isolation_level=None, check_same_thread=False)
            self.run("PRAGMA synchronous = FULL")  # In WAL mode, NORMAL may lose a commit to a power cut.
            self.run("PRAGMA fullfsync = ON")  # Without this, macOS leaves the commit in the drive's own cache.

    def close(self) -> None:
        """Close the connection."""
        self.connection.close()
        if self._request_counts:
            self._request_counts.close()

    @property
    def request_counts(self) -> Database:
        """A small file beside the store, since the store's own file has one lock for all writers."""
        if not self._request_counts:
            counts = SQLite(f"{self.path}-requests", self._wait)
            counts._switch_to_wal()
            with counts.guarded():
                counts.run("PRAGMA synchronous = NORMAL")  # A count that a power cut loses does no harm.
                counts.run(_REQUEST_COUNTS)
            self._request_counts = counts
        return self._request_counts

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        """Run a statement once for each sequence of values."""
        self.connection.executemany(sql, rows)

    def insert(self, sql: str, *values: object) -> int:
        """Run an INSERT, and return the new row's id."""
        return self._execute(sql, values).lastrowid or 0

    def exclude_writers(self, lock: int) -> None:
        """Do nothing, since a write transaction has locked the whole file already."""

    def define(self, statement: str) -> None:
        """Run a statement of the schema as it is."""
        self.run(statement)

    def version(self) -> int:
        """Return the version of the stored format. Raise StoreError if the file is another program's database."""
        version: int = self.value("PRAGMA user_version")
        if self.value("PRAGMA application_id") == APPLICATION_ID:
            return version
        if version or self.row("SELECT 1 FROM sqlite_master"):
            raise StoreError(f"{self.path} is another program's database. Give foldmem a path of its own.")
        return 0

    @contextmanager
    def migrating(self, version: int) -> Iterator[None]:
        """Run the block in a write transaction, which then marks the file as foldmem's and at this version."""
        self._switch_to_wal()
        with self.write():
            yield
            self.run(f"PRAGMA application_id = {APPLICATION_ID}")
            self.run(f"PRAGMA user_version = {version}")

    @property
    def postings(self) -> Postings:
        """The full-text index, in FTS5."""
        return terms

    @property
    def housekeeping(self) -> Housekeeping:
        """The care of the file. It is imported late, since few commands need it."""
        from foldmem.store.sqlite.housekeeping import SQLiteHousekeeping

        return SQLiteHousekeeping(self, self.connection)

    def _execute(self, sql: str, values: Sequence[object]) -> sqlite3.Cursor:
        return self.connection.execute(sql, values)

    def _begin(self, access: Access) -> None:
        if access == "read":
            self.run("BEGIN")
            return
        # Taking the write lock at the start makes writers queue. One that took it later could fail without waiting.
        # It is tried in short attempts, so as not to sleep through the gaps between another writer's batches.
        self.rows(f"PRAGMA busy_timeout = {_LOCK_ATTEMPT_MS}")
        try:
            self._run_when_free("BEGIN IMMEDIATE")
        finally:
            self.rows(f"PRAGMA busy_timeout = {self._usual_wait_ms}")

    def _switch_to_wal(self) -> None:
        """Turn on write-ahead logging. SQLite does not wait for the lock that this needs."""
        with self.guarded():
            self._run_when_free(f"PRAGMA page_size = {PAGE_BYTES}")  # In WAL mode, it is fixed.
            self._run_when_free("PRAGMA journal_mode = WAL")

    def _run_when_free(self, sql: str) -> None:
        """Run a statement, and retry it while the file is locked, until the wait is over."""
        deadline = time.monotonic() + self._wait
        while True:
            try:
                self.rows(sql)
                return
            except sqlite3.OperationalError as error:
                if "BUSY" not in error.sqlite_errorname or time.monotonic() > deadline:
                    raise
                time.sleep(_RETRY_SECONDS)

    def _translate_error(self, error: Exception) -> StoreError:
        if "no such module: fts5" in str(error):
            return StoreError(
                f"this Python's SQLite ({sqlite3.sqlite_version}) was built without FTS5, which foldmem needs. "
                "Use a Python from python.org, uv or conda."
            )
        if "closed database" in str(error):
            return StoreError(CLOSED)
        error_name = getattr(error, "sqlite_errorname", "SQLITE_ERROR")  # Such as SQLITE_IOERR_WRITE.
        primary_code = error_name.split("_")[1]
        remedy = _REMEDIES.get(primary_code, REPAIR_ADVICE)
        return StoreError(f"{self.path}: {error}. {remedy}")
