"""Storing a repository's indexed files, in chunks. They are copies of what is on disk, and are never exported."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from foldmem.core.text import decode, encode
from foldmem.core.times import from_micros
from foldmem.store.database import batched, sql_placeholders
from foldmem.store.open_namespace import OpenNamespace

_CHUNKS_OF_NAMESPACE = "code_files f JOIN code_chunks c ON c.file = f.n WHERE f.namespace = ?"


class Chunk(NamedTuple):
    """The lines of a file from number `first` to number `last`."""

    first: int
    last: int
    symbols: str  # The names that it defines, with spaces between.
    text: str


class StoredChunk(NamedTuple):
    """A chunk with its row id, and with the namespace, path and modification time of its file."""

    row: int
    namespace_row: int
    path: str
    modified: datetime
    chunk: Chunk


class FileStamp(NamedTuple):
    """A file's modification time in microseconds and its size in bytes, which tell whether it may have changed."""

    modified: int
    size: int


def files(namespace: OpenNamespace) -> dict[str, FileStamp]:
    """Return the stamp that each indexed file had when it was read, by path."""
    found = namespace.db.rows("SELECT path, modified, size FROM code_files WHERE namespace = ?", namespace.row)
    return {path: FileStamp(modified, size) for path, modified, size in found}


def add(namespace: OpenNamespace, path: str, stamp: FileStamp, file_chunks: Sequence[Chunk]) -> list[int]:
    """Store a file that is not stored yet, and return the row ids of its chunks."""
    db = namespace.db
    insert_file = "INSERT INTO code_files (namespace, path, modified, size) VALUES (?, ?, ?, ?)"
    insert_chunk = "INSERT INTO code_chunks (file, first, last, symbols, text) VALUES (?, ?, ?, ?, ?)"
    file_row = db.insert(insert_file, namespace.row, path, stamp.modified, stamp.size)
    rows = []
    for chunk in file_chunks:
        rows.append(db.insert(insert_chunk, file_row, chunk.first, chunk.last, chunk.symbols, encode(chunk.text)))
    return rows


def update_stamp(namespace: OpenNamespace, path: str, stamp: FileStamp) -> None:
    """Record the new modification time of a file whose content has not changed."""
    update = "UPDATE code_files SET modified = ? WHERE namespace = ? AND path = ?"
    namespace.db.run(update, stamp.modified, namespace.row, path)


def remove(namespace: OpenNamespace, path: str) -> None:
    """Delete a file and its chunks, if it is stored."""
    file_row = namespace.db.value("SELECT n FROM code_files WHERE namespace = ? AND path = ?", namespace.row, path)
    namespace.db.run("DELETE FROM code_chunks WHERE file = ?", file_row)
    namespace.db.run("DELETE FROM code_files WHERE n = ?", file_row)


def rows_of(namespace: OpenNamespace, path: str | None = None) -> list[int]:
    """Return the row ids of the chunks of one file, or of all the namespace's files."""
    select = f"SELECT c.n FROM {_CHUNKS_OF_NAMESPACE}"
    if path:
        return namespace.db.column(f"{select} AND f.path = ?", namespace.row, path)
    return namespace.db.column(select, namespace.row)


def load(namespace: OpenNamespace, rows: Sequence[int]) -> Iterator[StoredChunk]:
    """Yield the chunks with these row ids, from any namespace."""
    for batch in batched(rows):
        select = f"""
            SELECT c.n, f.namespace, f.path, f.modified, c.first, c.last, c.symbols, c.text
            FROM code_chunks c
            JOIN code_files f ON f.n = c.file
            WHERE c.n IN ({sql_placeholders(batch)})
        """
        for row, namespace_row, path, modified, first, last, names, text in namespace.db.rows(select, *batch):
            chunk = Chunk(first, last, names, decode(text))
            yield StoredChunk(row, namespace_row, path, from_micros(modified), chunk)


def symbols(namespace: OpenNamespace, path: str) -> list[str]:
    """Return the names that a file defines, from its top to its bottom."""
    select = f"SELECT c.symbols FROM {_CHUNKS_OF_NAMESPACE} AND f.path = ? ORDER BY c.first"
    symbols_by_chunk = namespace.db.column(select, namespace.row, path)
    return " ".join(symbols_by_chunk).split()
