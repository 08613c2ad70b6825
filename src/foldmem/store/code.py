"""The indexed files of a repository, in chunks. They are copies of what is on disk, and are never exported."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from foldmem.core.text import decode, encode
from foldmem.core.times import from_micros
from foldmem.store.database import chunks, marks
from foldmem.store.open_namespace import OpenNamespace


class Chunk(NamedTuple):
    first: int
    last: int
    symbols: str  # The names that it defines, with spaces between.
    text: str


class Stamp(NamedTuple):
    """What tells that a file has changed."""

    modified: int
    size: int


def files(namespace: OpenNamespace) -> dict[str, Stamp]:
    rows = namespace.db.rows("SELECT path, modified, size FROM code_files WHERE namespace = ?", namespace.row)
    return {path: Stamp(*stamp) for path, *stamp in rows}


def add(namespace: OpenNamespace, path: str, stamp: Stamp, pieces: Sequence[Chunk]) -> list[int]:
    insert = "INSERT INTO code_files (namespace, path, modified, size) VALUES (?, ?, ?, ?)"
    file = namespace.db.insert(insert, namespace.row, path, *stamp)
    insert = "INSERT INTO code_chunks (file, first, last, symbols, text) VALUES (?, ?, ?, ?, ?)"
    return [namespace.db.insert(insert, file, *piece[:3], encode(piece.text)) for piece in pieces]


def restamp(namespace: OpenNamespace, path: str, stamp: Stamp) -> None:
    namespace.db.run(
        "UPDATE code_files SET modified = ? WHERE namespace = ? AND path = ?", stamp.modified, namespace.row, path
    )


def remove(namespace: OpenNamespace, path: str) -> None:
    file = namespace.db.value("SELECT n FROM code_files WHERE namespace = ? AND path = ?", namespace.row, path)
    namespace.db.run("DELETE FROM code_chunks WHERE file = ?", file)
    namespace.db.run("DELETE FROM code_files WHERE n = ?", file)


def rows_of(namespace: OpenNamespace, path: str | None = None) -> list[int]:
    select = "SELECT c.n FROM code_files f JOIN code_chunks c ON c.file = f.n WHERE f.namespace = ?"
    return (
        namespace.db.column(f"{select} AND f.path = ?", namespace.row, path)
        if path
        else namespace.db.column(select, namespace.row)
    )


def load(namespace: OpenNamespace, rows: Sequence[int]) -> Iterator[tuple[int, int, str, datetime, Chunk]]:
    """Each chunk with its row, and its file's namespace, path and time."""
    for chunk in chunks(rows):
        for n, namespace_row, path, modified, first, last, symbols, text in namespace.db.rows(
            "SELECT c.n, f.namespace, f.path, f.modified, c.first, c.last, c.symbols, c.text"
            f" FROM code_chunks c JOIN code_files f ON f.n = c.file WHERE c.n IN ({marks(chunk)})",
            *chunk,
        ):
            yield n, namespace_row, path, from_micros(modified), Chunk(first, last, symbols, decode(text))


def symbols(namespace: OpenNamespace, path: str) -> list[str]:
    select = (
        "SELECT c.symbols FROM code_files f JOIN code_chunks c ON c.file = f.n WHERE f.namespace = ? AND f.path = ?"
    )
    return " ".join(namespace.db.column(f"{select} ORDER BY c.first", namespace.row, path)).split()
