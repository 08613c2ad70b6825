"""The indexed files of a repository, in chunks. They are copies of what is on disk, and are never exported."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from foldmem.core.text import decode, encode
from foldmem.core.times import from_micros
from foldmem.store.database import chunks, marks
from foldmem.store.open_namespace import Scope


class Chunk(NamedTuple):
    first: int
    last: int
    symbols: str  # The names that it defines, with spaces between.
    text: str


class Stamp(NamedTuple):
    """What tells that a file has changed."""

    modified: int
    size: int


def files(scope: Scope) -> dict[str, Stamp]:
    rows = scope.db.rows("SELECT path, modified, size FROM code_files WHERE namespace = ?", scope.n)
    return {path: Stamp(*stamp) for path, *stamp in rows}


def add(scope: Scope, path: str, stamp: Stamp, pieces: Sequence[Chunk]) -> list[int]:
    insert = "INSERT INTO code_files (namespace, path, modified, size) VALUES (?, ?, ?, ?)"
    file = scope.db.insert(insert, scope.n, path, *stamp)
    insert = "INSERT INTO code_chunks (file, first, last, symbols, text) VALUES (?, ?, ?, ?, ?)"
    return [scope.db.insert(insert, file, *piece[:3], encode(piece.text)) for piece in pieces]


def restamp(scope: Scope, path: str, stamp: Stamp) -> None:
    scope.db.run("UPDATE code_files SET modified = ? WHERE namespace = ? AND path = ?", stamp.modified, scope.n, path)


def remove(scope: Scope, path: str) -> None:
    file = scope.db.value("SELECT n FROM code_files WHERE namespace = ? AND path = ?", scope.n, path)
    scope.db.run("DELETE FROM code_chunks WHERE file = ?", file)
    scope.db.run("DELETE FROM code_files WHERE n = ?", file)


def rows_of(scope: Scope, path: str | None = None) -> list[int]:
    select = "SELECT c.n FROM code_files f JOIN code_chunks c ON c.file = f.n WHERE f.namespace = ?"
    return scope.db.column(f"{select} AND f.path = ?", scope.n, path) if path else scope.db.column(select, scope.n)


def load(scope: Scope, rows: Sequence[int]) -> Iterator[tuple[int, int, str, datetime, Chunk]]:
    """Each chunk with its row, and its file's namespace, path and time."""
    for chunk in chunks(rows):
        for n, namespace, path, modified, first, last, symbols, text in scope.db.rows(
            "SELECT c.n, f.namespace, f.path, f.modified, c.first, c.last, c.symbols, c.text"
            f" FROM code_chunks c JOIN code_files f ON f.n = c.file WHERE c.n IN ({marks(chunk)})",
            *chunk,
        ):
            yield n, namespace, path, from_micros(modified), Chunk(first, last, symbols, decode(text))


def symbols(scope: Scope, path: str) -> list[str]:
    select = (
        "SELECT c.symbols FROM code_files f JOIN code_chunks c ON c.file = f.n WHERE f.namespace = ? AND f.path = ?"
    )
    return " ".join(scope.db.column(f"{select} ORDER BY c.first", scope.n, path)).split()
