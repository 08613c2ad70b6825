"""Reading another tool's SQLite file, and changing nothing in it."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from foldmem.core.errors import BadInput
from foldmem.formats.fields import Fields

Rows = Callable[[str], Iterator[Fields]]  # Those of a table, in order of writing. None if there is no such table.


@contextmanager
def opened(path: str, name: str) -> Iterator[tuple[dict[str, list[str]], Rows]]:
    """The columns of each table, and a way to read one."""
    try:
        with closing(sqlite3.connect(f"{Path(path).resolve().as_uri()}?mode=ro", uri=True)) as db:
            db.text_factory = lambda data: data.decode(errors="replace")
            listed = db.execute(
                "SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%'"
            )
            describe = "SELECT lower(name) FROM pragma_table_info(?)"
            tables = {table: [row[0] for row in db.execute(describe, [table])] for (table,) in listed.fetchall()}

            def rows(table: str) -> Iterator[Fields]:
                for row in db.execute(f'SELECT * FROM "{table}"') if table in tables else ():
                    yield dict(zip(tables[table], row, strict=False))

            yield tables, rows
    except sqlite3.Error as error:
        raise BadInput(
            f"{name}: {error}. Check that it is a whole SQLite file, and that nothing has it locked."
        ) from None
