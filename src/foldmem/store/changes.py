"""What is new in a namespace, for sync.

Most *feeds* only grow, and a position in one is local to this store. `changes` is the feed of things that do change:
each is listed once, and moves to the end whenever it is touched.
"""

from typing import Literal

from foldmem.store.database import Row
from foldmem.store.open_namespace import OpenNamespace

Changeable = Literal["turn", "session", "pin", "checkpoint", "record"]
Feed = Literal["operations", "turns", "notes", "summaries", "changes"]

# In the order of sending: an erasure before the text, and a turn before the session that it heads.
_COLUMNS: dict[Feed, str] = {
    "operations": "n",
    "turns": "n",
    "notes": "number",
    "summaries": "n, first, size",
    "changes": "serial, kind, subject",
}


def touch(namespace: OpenNamespace, kind: Changeable, subject: str) -> None:
    namespace.db.run(
        "INSERT INTO changes VALUES (?, ?, ?, (SELECT coalesce(max(serial), 0) + 1 FROM changes WHERE namespace = ?))"
        " ON CONFLICT (namespace, kind, subject) DO UPDATE SET serial = excluded.serial",
        *(namespace.row, kind, subject, namespace.row),
    )


def ends(namespace: OpenNamespace) -> dict[Feed, int]:
    """The position after the last of each feed."""
    select = "SELECT coalesce(max({}) + 1, 0) FROM {} WHERE namespace = ?"
    return {feed: namespace.db.value(select.format(_position(feed), feed), namespace.row) for feed in _COLUMNS}


def within(namespace: OpenNamespace, feed: Feed, span: range, most: int) -> list[Row]:
    """Each row starts with its position."""
    at = _position(feed)
    select = f"SELECT {_COLUMNS[feed]} FROM {feed} WHERE namespace = ? AND {at} >= ? AND {at} < ? ORDER BY {at} LIMIT ?"
    return namespace.db.rows(select, namespace.row, span.start, span.stop, most)


def _position(feed: Feed) -> str:
    return _COLUMNS[feed].partition(",")[0]
