"""Putting a rebuilt store in the place of a SQLite file, and reading a file that SQLite will not open.

Nothing here changes the old file's schema or walks its indexes. So no damage stands in the way, and nor does the
defensive mode in which Apple's SQLite runs.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from foldmem.core.errors import StoreError
from foldmem.store.database import WAIT_SECONDS
from foldmem.store.schema import migrate
from foldmem.store.sqlite.database import APPLICATION_ID, PAGE_BYTES, SQLite
from foldmem.store.sqlite.housekeeping import backup_path, removed_on_failure

_PAGES_AT_A_TIME = 16  # An empty store has more.


class WrittenMeanwhile(StoreError):
    """Another process wrote to the store after it was copied."""


def is_damage(error: StoreError) -> bool:
    """Return whether the error comes from a damaged SQLite file."""
    return getattr(error.__cause__, "sqlite_errorname", "").startswith("SQLITE_CORRUPT")


@contextmanager
def scratch_store(beside: str) -> Iterator[SQLite]:
    """Open a new, empty store beside a file, and delete it afterwards. It is named as a backup, in case of a crash."""
    path = backup_path(beside)
    try:
        with closing(SQLite(path, WAIT_SECONDS)) as db:
            migrate(db)
            with db.guarded():
                db.value("PRAGMA journal_mode = DELETE")  # A write-ahead log would hold a second copy of everything.
            yield db
    finally:
        _remove_with_journals(path)


def keep(db: SQLite, path: str) -> None:
    """Close a scratch store, and move it to where it stays."""
    with db.guarded():
        db.value("PRAGMA journal_mode = WAL")
    db.close()
    os.replace(db.location, path)


def change_count(db: SQLite) -> int:
    """Return a number that is another once any other connection has written."""
    with db.guarded():
        return int(db.value("PRAGMA data_version"))


def overwrite(target: SQLite, source: SQLite, watcher: SQLite, changes_seen: int) -> None:
    """Give the target all the pages of the source, in one transaction. Others may have the target open.

    The lock cannot be kept from before, so `watcher`, a second connection to the target, checks under the new one that
    its `change_count` is still `changes_seen`. If not, this raises WrittenMeanwhile and changes nothing.
    """

    def check(status: int, _remaining: int, _total: int) -> None:
        if status == sqlite3.SQLITE_DONE:
            return
        if status != sqlite3.SQLITE_OK or change_count(watcher) != changes_seen:
            raise WrittenMeanwhile(f"{target.path} is being written all the time. Try again when agents are idle.")

    with target.guarded():
        source.connection.backup(target.connection, pages=_PAGES_AT_A_TIME, progress=check)
        target.value("PRAGMA wal_checkpoint(TRUNCATE)")


def back_up_bytes(path: str) -> str:
    """Copy a file that SQLite will not open, with its write-ahead log, and return the copy's path."""
    backup = backup_path(path)
    with removed_on_failure(backup), removed_on_failure(f"{backup}-wal"):
        _copy_with_log(path, backup)
    return backup


@contextmanager
def padded_copy(path: str) -> Iterator[sqlite3.Connection]:
    """Open a copy of a file that may be cut short, made as long as its header says, and delete it afterwards."""
    copy = backup_path(path)
    try:
        _copy_with_log(path, copy)
        _pad(copy)
        with closing(sqlite3.connect(copy, isolation_level=None)) as connection:
            connection.execute("PRAGMA writable_schema = ON")  # Then a damaged part of the schema is passed over.
            yield connection
    except sqlite3.DatabaseError as error:
        raise StoreError(f"{path}: nothing in it can be read ({error}). Restore a backup or an export.") from error
    finally:
        _remove_with_journals(copy)


def is_foldmems(path: str) -> bool:
    """Return whether the file's header marks it as a store."""
    with open(path, "rb") as file:
        return int.from_bytes(file.read(72)[68:]) == APPLICATION_ID


def discard_journals(path: str) -> None:
    """Delete the files that SQLite keeps beside a database. They would corrupt another that took its name."""
    for suffix in ("-wal", "-shm", "-journal"):
        with suppress(FileNotFoundError):
            os.remove(path + suffix)


def _pad(path: str) -> None:
    """Fill in the missing pages with a byte that neither a page's header nor UTF-8 has, so that they read as damage."""
    with open(path, "r+b") as file:
        page_count = int.from_bytes(file.read(32)[28:])
        whole_pages = file.seek(0, os.SEEK_END) // PAGE_BYTES
        file.seek(whole_pages * PAGE_BYTES)
        for _ in range(whole_pages, page_count):
            file.write(b"\xff" * PAGE_BYTES)


def _copy_with_log(path: str, copy: str) -> None:
    shutil.copy(path, copy)
    if os.path.exists(f"{path}-wal") and os.path.getsize(f"{path}-wal"):
        shutil.copy(f"{path}-wal", f"{copy}-wal")


def _remove_with_journals(path: str) -> None:
    discard_journals(path)
    with suppress(FileNotFoundError):
        os.remove(path)
