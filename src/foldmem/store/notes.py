"""Notes, numbered without gaps in each namespace, and the summaries of their blocks."""

from collections.abc import Iterator, Sequence
from zlib import crc32

from foldmem.core.notes import Note, Summary
from foldmem.core.text import decode, encode
from foldmem.core.times import from_micros, to_micros
from foldmem.store.database import Database, Row, chunks, marks
from foldmem.store.open_namespace import OpenNamespace

_SELECT = "SELECT id, number, text, at FROM notes WHERE namespace = ?"


def count(namespace: OpenNamespace) -> int:
    return int(namespace.db.value("SELECT coalesce(max(number) + 1, 0) FROM notes WHERE namespace = ?", namespace.row))


def add(namespace: OpenNamespace, note: Note) -> int:
    text = encode(note.text)
    insert = "INSERT INTO notes (namespace, id, number, text, at, checksum) VALUES (?, ?, ?, ?, ?, ?)"
    return namespace.db.insert(insert, namespace.row, note.id, note.number, text, to_micros(note.at), crc32(text))


def overwrite(namespace: OpenNamespace, number: int, text: str) -> None:
    """Only erasure does."""
    where = "WHERE namespace = ? AND number = ?"
    namespace.db.run(f"UPDATE notes SET text = ?, checksum = 0 {where}", encode(text), namespace.row, number)


def with_id(namespace: OpenNamespace, note_id: str) -> Note | None:
    return next(map(_note, namespace.db.rows(f"{_SELECT} AND id = ?", namespace.row, note_id)), None)


def with_text(namespace: OpenNamespace, text: str) -> Note | None:
    rows = namespace.db.rows(
        f"{_SELECT} AND checksum = ? AND text = ? LIMIT 1", namespace.row, crc32(encode(text)), encode(text)
    )
    return next(map(_note, rows), None)


def numbered(namespace: OpenNamespace, numbers: Sequence[int]) -> dict[int, Note]:
    batches = (
        namespace.db.rows(f"{_SELECT} AND number IN ({marks(some)})", namespace.row, *some) for some in chunks(numbers)
    )
    return {row[1]: _note(row) for rows in batches for row in rows}


def stream(namespace: OpenNamespace, *, newest_first: bool = False, words: Sequence[str] = ()) -> Iterator[Note]:
    """With `words`, in letters and digits of ASCII, only the notes that hold one of them in any case."""
    holding = f" AND ({' OR '.join([namespace.db.text_like] * len(words))})" if words else ""
    # Rows are in the order of the numbers, and reading a run of them is twice as fast as going through the index.
    row = "(SELECT n FROM notes WHERE namespace = ? AND number = ?)"
    run = f"SELECT id, number, text, at FROM notes WHERE +namespace = ? AND n BETWEEN {row} AND {row}"
    select, total = f"{run}{holding} ORDER BY n{' DESC' * newest_first}", count(namespace)
    starts = range(0, total, 5_000)
    for start in reversed(starts) if newest_first else starts:
        ends = namespace.row, start, namespace.row, min(start + 5_000, total) - 1
        yield from map(_note, namespace.db.rows(select, namespace.row, *ends, *(f"%{word}%" for word in words)))


def rows_of(namespace: OpenNamespace, number: int | None = None) -> list[int]:
    span = (0, 1 << 62) if number is None else (number, number)
    return namespace.db.column(
        "SELECT n FROM notes WHERE namespace = ? AND number BETWEEN ? AND ?", namespace.row, *span
    )


def written_during(db: Database, namespaces: Sequence[int], during: range, most: int) -> list[int]:
    """Their rows, the newest first."""
    select = f"SELECT n FROM notes WHERE namespace IN ({marks(namespaces)}) AND at >= ? AND at < ?"
    return db.column(f"{select} ORDER BY n DESC LIMIT ?", *namespaces, during.start, during.stop, most)


def load(namespace: OpenNamespace, rows: Sequence[int]) -> Iterator[tuple[int, int, Note]]:
    """Each with its row and its namespace."""
    for some in chunks(rows):
        select = f"SELECT n, namespace, id, number, text, at FROM notes WHERE n IN ({marks(some)})"
        yield from ((row[0], row[1], _note(row[2:])) for row in namespace.db.rows(select, *some))


def summary(namespace: OpenNamespace, block: range) -> Summary | None:
    select = "SELECT text FROM summaries WHERE namespace = ? AND size = ? AND first = ?"
    text = namespace.db.value(select, namespace.row, len(block), block.start)
    return Summary(block[0], block[-1], decode(text)) if text else None


def summaries(namespace: OpenNamespace) -> Iterator[Summary]:
    rows = namespace.db.rows(
        "SELECT first, size, text FROM summaries WHERE namespace = ? ORDER BY size, first", namespace.row
    )
    return (Summary(first, first + size - 1, decode(text)) for first, size, text in rows)


def add_summary(namespace: OpenNamespace, block: range, text: str) -> bool:
    insert = "INSERT INTO summaries (namespace, size, first, text) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING"
    return bool(namespace.db.run(insert, namespace.row, len(block), block.start, encode(text)))


def blocks_over(namespace: OpenNamespace, block: range) -> list[range]:
    """The block, and all of the tree that contain it."""
    sizes = [1 << bit for bit in range(len(block).bit_length() - 1, count(namespace).bit_length())]
    return [range(block.start & -size, (block.start & -size) + size) for size in sizes]


def drop_summaries_over(namespace: OpenNamespace, block: range) -> int:
    delete = "DELETE FROM summaries WHERE namespace = ? AND size = ? AND first = ?"
    return sum(namespace.db.run(delete, namespace.row, len(each), each.start) for each in blocks_over(namespace, block))


def _note(row: Row) -> Note:
    return Note(row[0], row[1], decode(row[2]), from_micros(row[3]))
