"""Care of the SQLite file: sizes, backups, integrity, and leaving no trace of what was deleted."""

import os
import sqlite3
from contextlib import closing

from foldmem.core.times import now
from foldmem.store.database import Database
from foldmem.store.schema import CACHES, LOG_TABLES, create_caches
from foldmem.store.scope import Scope

_UNUSED_BLOBS = "blobs WHERE hash NOT IN (SELECT hash FROM attachments)"
_IDLE_LAYOUTS = "layouts WHERE session IN (SELECT n FROM sessions WHERE state != 'open')"


def sizes(db: Database) -> dict[str, int]:
    page, journal = db.value("PRAGMA page_size"), f"{db.path}-wal"
    return {
        "database": db.value("PRAGMA page_count") * page,
        "journal": os.path.getsize(journal) if os.path.exists(journal) else 0,
        "attachments": db.value("SELECT coalesce(sum(length(data)), 0) FROM blobs"),
        "free": db.value("PRAGMA freelist_count") * page,
    }


def namespace_counts(scope: Scope) -> dict[str, int]:
    counted = {
        "sessions": "count(*) FROM sessions WHERE state != 'erased' AND",
        "turns": "count(*) FROM turns WHERE",
        "tokens": "coalesce(sum(tokens), 0) FROM turns WHERE",
        "removed": "count(removal) FROM turns WHERE",
        "pins": "count(*) FROM pins WHERE active AND",
        "notes": "count(*) FROM notes WHERE",
        "facts": "count(*) FROM records WHERE type = 'fact' AND live AND",
        "waiting_tickets": "count(*) FROM records WHERE type = 'ticket' AND live AND",
        "checkpoints": "count(*) FROM checkpoints WHERE",
    }
    return {name: scope.db.value(f"SELECT {sql} namespace = ?", scope.n) for name, sql in counted.items()}


def log_counts(db: Database) -> dict[str, int]:
    """Rows in each table of the log, counted in the table itself in case an index is damaged."""
    return {table: db.value(f"SELECT count(*) FROM {table} NOT INDEXED") for table in LOG_TABLES}


def garbage(db: Database) -> tuple[int, int]:
    """How many attachments no turn refers to, and how many layouts belong to sessions that have ended."""
    return db.value(f"SELECT count(*) FROM {_UNUSED_BLOBS}"), db.value(f"SELECT count(*) FROM {_IDLE_LAYOUTS}")


def drop_idle_layouts(db: Database) -> None:
    db.run(f"DELETE FROM {_IDLE_LAYOUTS}")


def compact(db: Database) -> bool:
    """Rewrite the file without anything deleted. False if a reader elsewhere keeps the old pages alive for now."""
    with db.write():
        db.run(f"DELETE FROM {_UNUSED_BLOBS}")
        db.run("INSERT INTO terms (terms) VALUES ('optimize')")  # Until then FTS5 only marks terms as deleted.
    with db.explained():
        db.run("VACUUM")
        wait = db.value("PRAGMA busy_timeout")
        db.value("PRAGMA busy_timeout = 5000")
        blocked = db.value("PRAGMA wal_checkpoint(TRUNCATE)")
        db.value(f"PRAGMA busy_timeout = {wait}")
    return not blocked


def backups(db: Database) -> list[str]:
    folder, name = os.path.split(db.path)
    return sorted(os.path.join(folder, file) for file in os.listdir(folder) if file.startswith(f"{name}.backup-"))


def back_up(db: Database) -> str:
    """Copy the store page by page, damage and all, to a new private file beside it."""
    path = f"{db.path}.backup-{now():%Y%m%d-%H%M%S-%f}"
    os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
    with db.explained(), closing(sqlite3.connect(path)) as copy:
        db.connection.backup(copy)
    return path


def problems(db: Database) -> list[str]:
    """What SQLite finds wrong with the file, and turns that have lost their text or their parent."""
    try:
        found = [line for line in db.column("PRAGMA integrity_check(20)") if line != "ok"]
        broken = db.rows("PRAGMA foreign_key_check")
        textless = db.value("SELECT count(*) FROM turns WHERE n NOT IN (SELECT turn FROM bodies)")
    except sqlite3.DatabaseError as error:
        return [str(error)]
    found += sorted({f"rows of {table} refer to missing {parent}" for table, _, parent, _ in broken})
    return [*found, f"{textless} turns have no text"] if textless else found


def reset_caches(db: Database) -> None:
    """Replace the caches with empty ones, and rebuild the log's own indexes.

    DROP TABLE fails on a damaged table, so they are struck from the schema instead. `compact` then frees their pages.
    """
    version = db.value("PRAGMA schema_version")
    db.run("PRAGMA writable_schema = ON")
    for name in CACHES:
        db.run("DELETE FROM sqlite_master WHERE tbl_name = ? OR tbl_name GLOB ?", name, f"{name}_*")
    db.run(f"PRAGMA schema_version = {version + 1}")
    db.run("PRAGMA writable_schema = RESET")
    create_caches(db)
    db.run("REINDEX")
