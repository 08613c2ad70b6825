"""Storing notes and their summaries.

A namespace's notes are numbered from 0, without gaps. A summary covers a *block*: a range of those numbers.
"""

from collections.abc import Iterator, Sequence
from zlib import crc32

from foldmem.core.notes import Note, Summary
from foldmem.core.text import decode, encode
from foldmem.core.times import from_micros, to_micros
from foldmem.store.database import Database, Row, batched, sql_placeholders
from foldmem.store.open_namespace import OpenNamespace

_STREAM_BATCH = 5_000
_SELECT = "SELECT id, number, text, at FROM notes WHERE namespace = ?"

# Row ids ascend with the notes' numbers, and reading a run of rows is twice as fast as going through an index.
# The unary plus keeps SQLite from choosing the index on `namespace`.
_SELECT_RUN = """
    SELECT id, number, text, at FROM notes
    WHERE +namespace = ?
    AND n >= (SELECT n FROM notes WHERE namespace = ? AND number = ?)
    AND n <= (SELECT n FROM notes WHERE namespace = ? AND number = ?)
"""


def count(namespace: OpenNamespace) -> int:
    """Return how many notes the namespace has, which is also the number of its next note."""
    return int(namespace.db.value("SELECT coalesce(max(number) + 1, 0) FROM notes WHERE namespace = ?", namespace.row))


def add(namespace: OpenNamespace, note: Note) -> int:
    """Store a new note, and return its row id."""
    text = encode(note.text)
    insert = "INSERT INTO notes (namespace, id, number, text, at, checksum) VALUES (?, ?, ?, ?, ?, ?)"
    return namespace.db.insert(insert, namespace.row, note.id, note.number, text, to_micros(note.at), crc32(text))


def overwrite(namespace: OpenNamespace, number: int, text: str) -> None:
    """Replace a note's text, which only an erasure or a redaction may do. `with_text` no longer finds the note."""
    update = "UPDATE notes SET text = ?, checksum = 0 WHERE namespace = ? AND number = ?"
    namespace.db.run(update, encode(text), namespace.row, number)


def with_id(namespace: OpenNamespace, note_id: str) -> Note | None:
    """Return the note with this id, or None."""
    found = namespace.db.row(f"{_SELECT} AND id = ?", namespace.row, note_id)
    return _note(found) if found else None


def with_text(namespace: OpenNamespace, text: str) -> Note | None:
    """Return a note that has exactly this text, or None."""
    data = encode(text)
    found = namespace.db.row(f"{_SELECT} AND checksum = ? AND text = ? LIMIT 1", namespace.row, crc32(data), data)
    return _note(found) if found else None


def with_numbers(namespace: OpenNamespace, numbers: Sequence[int]) -> dict[int, Note]:
    """Return the notes that have these numbers, by number. A number that no note has is left out."""
    notes = {}
    for batch in batched(numbers):
        for columns in namespace.db.rows(f"{_SELECT} AND number IN ({sql_placeholders(batch)})", namespace.row, *batch):
            note = _note(columns)
            notes[note.number] = note
    return notes


def stream(namespace: OpenNamespace, *, newest_first: bool = False, words: Sequence[str] = ()) -> Iterator[Note]:
    """Yield the namespace's notes, with one batch in memory at a time.

    With `words`, yield only the notes that contain one of them, in any letter case. The words must consist of ASCII
    letters and digits.
    """
    select = _SELECT_RUN
    if words:
        conditions = [namespace.db.text_like] * len(words)
        select += f" AND ({' OR '.join(conditions)})"
    patterns = [f"%{word}%" for word in words]

    batches = list(batched(range(count(namespace)), _STREAM_BATCH))
    if newest_first:
        select += " ORDER BY n DESC"
        batches.reverse()
    else:
        select += " ORDER BY n"

    for numbers in batches:
        first = (namespace.row, numbers[0])
        last = (namespace.row, numbers[-1])
        yield from map(_note, namespace.db.rows(select, namespace.row, *first, *last, *patterns))


def rows_of(namespace: OpenNamespace, number: int | None = None) -> list[int]:
    """Return the row ids of all the namespace's notes, or only that of the note with this number."""
    select = "SELECT n FROM notes WHERE namespace = ?"
    if number is None:
        return namespace.db.column(f"{select} ORDER BY number", namespace.row)
    return namespace.db.column(f"{select} AND number = ?", namespace.row, number)


def written_during(db: Database, namespaces: Sequence[int], during: range, limit: int) -> list[int]:
    """Return the row ids of up to `limit` notes written within a range of microseconds, the last stored first."""
    select = f"""
        SELECT n FROM notes
        WHERE namespace IN ({sql_placeholders(namespaces)}) AND at >= ? AND at < ?
        ORDER BY n DESC
        LIMIT ?
    """
    return db.column(select, *namespaces, during.start, during.stop, limit)


def load(namespace: OpenNamespace, rows: Sequence[int]) -> Iterator[tuple[int, int, Note]]:
    """Yield the notes with these row ids, from any namespace, as (row id, namespace's row id, note)."""
    for batch in batched(rows):
        select = f"SELECT n, namespace, id, number, text, at FROM notes WHERE n IN ({sql_placeholders(batch)})"
        for columns in namespace.db.rows(select, *batch):
            row, namespace_row = columns[:2]
            yield row, namespace_row, _note(columns[2:])


def summary(namespace: OpenNamespace, block: range) -> Summary | None:
    """Return a block's summary, or None if it has none."""
    select = "SELECT text FROM summaries WHERE namespace = ? AND size = ? AND first = ?"
    text = namespace.db.value(select, namespace.row, len(block), block.start)
    if not text:
        return None
    return Summary(block[0], block[-1], decode(text))


def summaries(namespace: OpenNamespace) -> list[Summary]:
    """Return all of the namespace's summaries, those of smaller blocks first."""
    select = "SELECT first, size, text FROM summaries WHERE namespace = ? ORDER BY size, first"
    found = namespace.db.rows(select, namespace.row)
    return [Summary(first, first + size - 1, decode(text)) for first, size, text in found]


def add_summary(namespace: OpenNamespace, block: range, text: str) -> bool:
    """Store a block's summary, unless it has one already. Return whether it was stored."""
    insert = "INSERT INTO summaries (namespace, size, first, text) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING"
    return namespace.db.run(insert, namespace.row, len(block), block.start, encode(text)) > 0


def blocks_containing(namespace: OpenNamespace, block: range) -> list[range]:
    """Return a block of the summary tree (or a single note), and then each larger block that contains it."""
    note_count = count(namespace)
    blocks = []
    size = 2 ** (len(block).bit_length() - 1)  # The tree's sizes are powers of two.
    while size <= note_count:
        start = block.start - block.start % size
        blocks.append(range(start, start + size))
        size *= 2
    return blocks


def drop_summaries_containing(namespace: OpenNamespace, block: range) -> int:
    """Delete the summaries of a block and of each larger block that contains it. Return how many there were."""
    delete = "DELETE FROM summaries WHERE namespace = ? AND size = ? AND first = ?"
    dropped = 0
    for containing in blocks_containing(namespace, block):
        dropped += namespace.db.run(delete, namespace.row, len(containing), containing.start)
    return dropped


def _note(columns: Row) -> Note:
    note_id, number, text, at = columns
    return Note(note_id, number, decode(text), from_micros(at))
