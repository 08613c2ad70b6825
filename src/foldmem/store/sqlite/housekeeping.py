"""Care of the SQLite file: its sizes, backups and integrity, and wiping deleted data from it."""

import os
import sqlite3
from contextlib import closing

from foldmem.core.times import now
from foldmem.store.database import Database
from foldmem.store.schema import CACHE_TABLES, LOG_TABLES

_CHECKPOINT_WAIT_MS = 5_000  # How long a scrub waits for other processes to stop reading.
_MAX_FAULTS = 20


class SQLiteHousekeeping:
    """The `Housekeeping` of a SQLite file."""

    def __init__(self, db: Database, connection: sqlite3.Connection) -> None:
        self.db = db
        self.connection = connection
        self.path = db.location

    def sizes(self) -> dict[str, int]:
        """Return the bytes of the database, of its write-ahead log, and of the free pages inside it."""
        page_bytes = self.db.value("PRAGMA page_size")
        journal = f"{self.path}-wal"
        return {
            "database": self.db.value("PRAGMA page_count") * page_bytes,
            "journal": os.path.getsize(journal) if os.path.exists(journal) else 0,
            "free": self.db.value("PRAGMA freelist_count") * page_bytes,
        }

    def compact(self) -> None:
        """Give free space back to the system, by rewriting the file."""
        self.scrub()

    def scrub(self) -> list[str]:
        """Rewrite the file and empty its journal. Return a warning if another reader keeps the old pages alive."""
        db = self.db
        with db.write():
            db.run("INSERT INTO terms (terms) VALUES ('optimize')")  # Until then FTS5 only marks terms as deleted.
        with db.guarded():
            db.run("VACUUM")
            usual_wait = db.value("PRAGMA busy_timeout")
            db.value(f"PRAGMA busy_timeout = {_CHECKPOINT_WAIT_MS}")
            was_blocked = db.value("PRAGMA wal_checkpoint(TRUNCATE)")
            db.value(f"PRAGMA busy_timeout = {usual_wait}")
        if was_blocked:
            return [f"{self.path}, until another process stops reading it and you run: foldmem gc"]
        return []

    def backups(self) -> list[str]:
        """Return the paths of the backups beside the file, oldest first."""
        folder, name = os.path.split(self.path)
        files = [file for file in os.listdir(folder) if file.startswith(f"{name}.backup-")]
        return [os.path.join(folder, file) for file in sorted(files)]

    def back_up(self) -> str:
        """Copy the store page by page, with any damage, to a new private file beside it. Return that file's path."""
        path = f"{self.path}.backup-{now():%Y%m%d-%H%M%S-%f}"
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        with self.db.guarded(), closing(sqlite3.connect(path)) as copy:
            self.connection.backup(copy)
        return path

    def damage(self) -> list[str]:
        """Return the faults that SQLite's checks of pages and of foreign keys find."""
        try:
            report = self.db.column(f"PRAGMA integrity_check({_MAX_FAULTS})")
            broken_keys = self.db.rows("PRAGMA foreign_key_check")
        except sqlite3.DatabaseError as error:
            return [str(error)]
        page_faults = [line for line in report if line != "ok"]
        key_faults = {f"rows of {table} refer to missing {parent}" for table, _, parent, _ in broken_keys}
        return page_faults + sorted(key_faults)

    def log_counts(self) -> dict[str, int]:
        """Return the number of rows in each table of the log. No index is used, in case one is damaged."""
        return {table: self.db.value(f"SELECT count(*) FROM {table} NOT INDEXED") for table in LOG_TABLES}

    def drop_caches(self) -> None:
        """Drop the tables that are caches, and rebuild the other tables' indexes.

        DROP TABLE fails on a damaged table, so they are deleted from the schema instead. `compact` frees their pages.
        """
        db = self.db
        version = db.value("PRAGMA schema_version")
        db.run("PRAGMA writable_schema = ON")
        for table in CACHE_TABLES:
            shadow_tables = f"{table}_*"  # FTS5 keeps its data in these.
            db.run("DELETE FROM sqlite_master WHERE tbl_name = ? OR tbl_name GLOB ?", table, shadow_tables)
        db.run(f"PRAGMA schema_version = {version + 1}")
        db.run("PRAGMA writable_schema = RESET")
        db.run("REINDEX")
