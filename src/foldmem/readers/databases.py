"""Reading another tool's SQLite file without changing it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields

MAGIC = b"SQLite format 3\0"  # How every SQLite file starts.
JOURNAL_SUFFIXES = ("-wal", "-shm")  # Of the files that SQLite keeps beside a database.


class Tables:
    """The ordinary tables of an open database. `columns` has the names of each one's columns, in lower case."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.columns: dict[str, list[str]] = {}
        query = "SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%'"
        for (table,) in database.execute(query).fetchall():
            columns = database.execute("SELECT lower(name) FROM pragma_table_info(?)", [table])
            self.columns[table] = [column for (column,) in columns]

    def rows(self, table: str) -> Iterator[Fields]:
        """Yield a table's rows in the order of their writing, or nothing if there is no such table."""
        if table not in self.columns:
            return
        for row in self._database.execute(f'SELECT * FROM "{table}"'):
            yield dict(zip(self.columns[table], row, strict=False))


def is_database(path: str) -> bool:
    """Return whether the file starts as a SQLite database does."""
    with open(path, "rb") as file:
        return file.read(len(MAGIC)) == MAGIC


@contextmanager
def opened(path: str, shown_as: str) -> Iterator[Tables]:
    """Open a database and give its tables. Raise BadInput if it is damaged or locked."""
    remedy = "Check that it is a whole SQLite file, and that nothing has it locked."
    with snapshot(path, shown_as, remedy) as database:
        yield Tables(database)


@contextmanager
def snapshot(path: str, shown_as: str, remedy: str, wait_seconds: float = 5) -> Iterator[sqlite3.Connection]:
    """Give a connection that sees one state of the database, while its tool goes on writing.

    Any error of SQLite's becomes a BadInput that ends with `remedy`.
    """
    try:
        with closing(sqlite3.connect(_read_only_uri(path), uri=True, timeout=wait_seconds)) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = lambda data: data.decode("utf-8", "replace")
            database.execute("BEGIN")
            yield database
    except sqlite3.Error as error:
        raise BadInput(f"{shown_as}: {error}. {remedy}") from None


def _read_only_uri(path: str) -> str:
    escaped = os.path.abspath(path).replace("%", "%25").replace("?", "%3F").replace("#", "%23").replace(os.sep, "/")
    uri = f"file:///{escaped.lstrip('/')}?mode=ro"
    # Even a reader makes files beside a database in WAL mode. Where it cannot, and no log is there, none is needed.
    can_make_files = os.access(os.path.dirname(path) or ".", os.W_OK)
    if not can_make_files and not os.path.exists(f"{path}-wal"):
        return f"{uri}&immutable=1"
    return uri
