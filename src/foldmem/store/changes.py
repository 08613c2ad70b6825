"""A namespace's change streams, from which sync learns what it has yet to send.

A stream is a table whose rows have ascending positions, which mean something only in this store. Most of these tables
only grow. The table `changes` lists the things that can be modified: each is in it once, and moves to its end whenever
it is touched.
"""

from typing import Literal

from foldmem.store.database import Row
from foldmem.store.open_namespace import OpenNamespace

Changeable = Literal["turn", "session", "pin", "checkpoint", "record"]
ChangeStream = Literal["operations", "turns", "notes", "summaries", "changes"]

# The columns that are read from each stream, of which the first is the position. The streams are in the order of
# sending: an erasure goes before the text, and a turn before the session whose head it is.
_COLUMNS: dict[ChangeStream, tuple[str, ...]] = {
    "operations": ("n",),
    "turns": ("n",),
    "notes": ("number",),
    "summaries": ("n", "first", "size"),
    "changes": ("serial", "kind", "subject"),
}


def touch(namespace: OpenNamespace, kind: Changeable, subject: str) -> None:
    """Record that something has changed, so that the next sync sends it. `subject` is its id, or a session's name."""
    upsert = """
        INSERT INTO changes (namespace, kind, subject, serial)
        VALUES (?, ?, ?, (SELECT coalesce(max(serial), 0) + 1 FROM changes WHERE namespace = ?))
        ON CONFLICT (namespace, kind, subject) DO UPDATE SET serial = excluded.serial
    """
    namespace.db.run(upsert, namespace.row, kind, subject, namespace.row)


def stream_ends(namespace: OpenNamespace) -> dict[ChangeStream, int]:
    """Return the position after the last row of each stream, in the order in which the streams are sent."""
    positions = {}
    for stream, columns in _COLUMNS.items():
        select = f"SELECT coalesce(max({columns[0]}) + 1, 0) FROM {stream} WHERE namespace = ?"
        positions[stream] = namespace.db.value(select, namespace.row)
    return positions


def read_stream(namespace: OpenNamespace, stream: ChangeStream, positions: range, limit: int) -> list[Row]:
    """Return the first `limit` rows of a stream that are within these positions. Each row starts with its position."""
    columns = _COLUMNS[stream]
    position = columns[0]
    select = f"""
        SELECT {", ".join(columns)} FROM {stream}
        WHERE namespace = ? AND {position} >= ? AND {position} < ?
        ORDER BY {position}
        LIMIT ?
    """
    return namespace.db.rows(select, namespace.row, positions.start, positions.stop, limit)
