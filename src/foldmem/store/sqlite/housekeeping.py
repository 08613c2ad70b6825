"""Care of the SQLite file: its sizes, backups and integrity, and wiping deleted data from it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from foldmem.core.times import now
from foldmem.store.database import Database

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
        path = backup_path(self.path)
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        with self.db.guarded(), removed_on_failure(path), closing(sqlite3.connect(path)) as copy:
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


def backup_path(path: str) -> str:
    """Return the path for a new copy of the store. `backups` lists every file that is so named."""
    return f"{path}.backup-{now():%Y%m%d-%H%M%S-%f}"


@contextmanager
def removed_on_failure(path: str) -> Iterator[None]:
    """Delete the file if the block fails, so that half a copy is not taken for a backup."""
    try:
        yield
    except BaseException:
        with suppress(FileNotFoundError):
            os.remove(path)
        raise
