"""Reading another tool's SQLite file, and changing nothing in it."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields

MAGIC = b"SQLite format 3\0"

Rows = Callable[[str], Iterator[Fields]]  # Those of a table, in order of writing. None if there is no such table.


@contextmanager
def opened(path: str, name: str) -> Iterator[tuple[dict[str, list[str]], Rows]]:
    """The columns of each table, and a way to read one."""
    with snapshot(path, name, "Check that it is a whole SQLite file, and that nothing has it locked.") as db:
        listed = db.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%'")
        describe = "SELECT lower(name) FROM pragma_table_info(?)"
        tables = {table: [row[0] for row in db.execute(describe, [table])] for (table,) in listed.fetchall()}

        def rows(table: str) -> Iterator[Fields]:
            for row in db.execute(f'SELECT * FROM "{table}"') if table in tables else ():
                yield dict(zip(tables[table], row, strict=False))

        yield tables, rows


@contextmanager
def snapshot(path: str, name: str, remedy: str, wait: float = 5) -> Iterator[sqlite3.Connection]:
    """One state of the database, while its tool goes on writing."""
    escaped = os.path.abspath(path).replace("%", "%25").replace("?", "%3F").replace("#", "%23").replace(os.sep, "/")
    # Even a reader makes files beside a database in WAL mode. Where it cannot, and no log is there, none is needed.
    is_frozen = not os.access(os.path.dirname(path) or ".", os.W_OK) and not os.path.exists(f"{path}-wal")
    uri = f"file:///{escaped.lstrip('/')}?mode=ro{'&immutable=1' if is_frozen else ''}"
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=wait)) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = lambda data: data.decode("utf-8", "replace")
            database.execute("BEGIN")
            yield database
    except sqlite3.Error as error:
        raise BadInput(f"{name}: {error}. {remedy}") from None
