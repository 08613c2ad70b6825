"""Care of the SQLite file: sizes, backups, integrity, and leaving no trace of what was deleted."""

import os
import sqlite3
from contextlib import closing

from foldmem.core.times import now
from foldmem.store.schema import CACHE_TABLES, LOG_TABLES
from foldmem.store.sqlite.database import SQLite


class FileKeeping:
    def __init__(self, db: SQLite) -> None:
        self.db, self.path = db, db.location

    def sizes(self) -> dict[str, int]:
        page, journal = self.db.value("PRAGMA page_size"), f"{self.path}-wal"
        return {
            "database": self.db.value("PRAGMA page_count") * page,
            "journal": os.path.getsize(journal) if os.path.exists(journal) else 0,
            "free": self.db.value("PRAGMA freelist_count") * page,
        }

    def compact(self) -> None:
        self.scrub()

    def scrub(self) -> list[str]:
        """Rewrite the file. A reader elsewhere may keep the old pages alive for now."""
        db = self.db
        with db.write():
            db.run("INSERT INTO terms (terms) VALUES ('optimize')")  # Until then FTS5 only marks terms as deleted.
        with db.explained():
            db.run("VACUUM")
            wait = db.value("PRAGMA busy_timeout")
            db.value("PRAGMA busy_timeout = 5000")
            blocked = db.value("PRAGMA wal_checkpoint(TRUNCATE)")
            db.value(f"PRAGMA busy_timeout = {wait}")
        return [f"{self.path}, until another process stops reading it and you run: foldmem gc"] if blocked else []

    def backups(self) -> list[str]:
        folder, name = os.path.split(self.path)
        return sorted(os.path.join(folder, file) for file in os.listdir(folder) if file.startswith(f"{name}.backup-"))

    def back_up(self) -> str:
        """Copy the store page by page, damage and all, to a new private file beside it."""
        path = f"{self.path}.backup-{now():%Y%m%d-%H%M%S-%f}"
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        with self.db.explained(), closing(sqlite3.connect(path)) as copy:
            self.db.connection.backup(copy)
        return path

    def damage(self) -> list[str]:
        try:
            found = [line for line in self.db.column("PRAGMA integrity_check(20)") if line != "ok"]
            broken = self.db.rows("PRAGMA foreign_key_check")
        except sqlite3.DatabaseError as error:
            return [str(error)]
        return found + sorted({f"rows of {table} refer to missing {parent}" for table, _, parent, _ in broken})

    def log_counts(self) -> dict[str, int]:
        """Counted in each table itself, in case an index is damaged."""
        return {table: self.db.value(f"SELECT count(*) FROM {table} NOT INDEXED") for table in LOG_TABLES}

    def drop_caches(self) -> None:
        """DROP TABLE fails on a damaged table, so they are struck from the schema. `compact` then frees their pages."""
        db = self.db
        version = db.value("PRAGMA schema_version")
        db.run("PRAGMA writable_schema = ON")
        for name in CACHE_TABLES:
            db.run("DELETE FROM sqlite_master WHERE tbl_name = ? OR tbl_name GLOB ?", name, f"{name}_*")
        db.run(f"PRAGMA schema_version = {version + 1}")
        db.run("PRAGMA writable_schema = RESET")
        db.run("REINDEX")
