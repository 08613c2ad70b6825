"""Fetching sessions and messages from the tables of either version of opencode.

The database also holds credentials, so only these tables are read: version 1's `session`, `message` and `part`, and
version 2's `session_v2`, `session_message`, `session_part` and `blob`. An upgrade copies the first kind into the second
and keeps both. A message that is in both is read from version 1's, which is how it was stored before the upgrade.
"""

import json
import sqlite3
from binascii import b2a_base64
from collections.abc import Callable
from functools import cache, partial

from foldmem.core.fields import Fields
from foldmem.readers.lenient import number, parse_object, string
from foldmem.readers.opencode import version2
from foldmem.readers.opencode.messages import StoredMessage

Fetchers = dict[str, Callable[[], StoredMessage]]  # What fetches each message of a session, by its id, in order.

_SESSION_TABLES = ("session", "session_v2")  # The later one has the last word.


class Tables:
    """An open database, which has the tables of one version or of both."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._names = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        # A database of neither version gets SQLite's error, which names the table that it lacks.
        self._session_tables = [table for table in _SESSION_TABLES if table in self._names] or ["session"]

    def last_updates(self) -> dict[str, int]:
        """Return when each session last changed, in milliseconds, by its id."""
        updates: dict[str, int] = {}
        for table in self._session_tables:
            for session_id, updated in self._database.execute(f"SELECT id, time_updated FROM {table}"):
                if string(session_id):
                    updates[session_id] = max(number(updated), updates.get(session_id, 0))
        return updates

    def session(self, session_id: str) -> Fields:
        """Return a session's row, or an empty one if there is no such session."""
        session: Fields = {}
        for table in self._session_tables:
            for row in self._database.execute(f"SELECT * FROM {table} WHERE id = ?", (session_id,)):
                session = dict(row)
        return session

    def messages(self, session: Fields) -> Fetchers:
        """Return a session's messages. A fork's copies are given their originals' ids, to be stored once."""
        fetchers = self._old_messages(session) if self._has_rows("message", session) else {}
        # A database without `session_v2` may have `session_message` too, but as a second record of the same words.
        if ("session_v2" in self._names or not fetchers) and self._has_rows("session_message", session):
            query = "SELECT id, type FROM session_message WHERE session_id = ? ORDER BY seq"
            for message_id, kind in self._database.execute(query, (session["id"],)):
                if kind not in version2.BOOKKEEPING:
                    fetchers.setdefault(str(message_id), partial(self._new_message, session, message_id))
        return fetchers

    def _has_rows(self, table: str, session: Fields) -> bool:
        query = f"SELECT 1 FROM {table} WHERE session_id = ?"
        return table in self._names and bool(self._database.execute(query, (session["id"],)).fetchone())

    def _old_messages(self, session: Fields) -> Fetchers:
        query = "SELECT id, time_created FROM message WHERE session_id = ? AND id NOT NULL ORDER BY time_created, id"
        rows = self._database.execute(query, (session["id"],)).fetchall()
        copy_times = [number(created) for _, created in rows if _is_copy(session, created)]

        @cache
        def original_ids() -> dict[str, str]:
            return self._old_original_ids(copy_times[0], copy_times[-1])

        def fetch(message_id: object, created: object) -> StoredMessage:
            stored = self._old_message(message_id)
            if _is_copy(session, created):
                return stored._replace(id=str(original_ids().get(_copy_key(stored.info), stored.id)))
            return stored

        return {str(message_id): partial(fetch, message_id, created) for message_id, created in rows}

    def _old_message(self, message_id: object) -> StoredMessage:
        (info,) = self._database.execute("SELECT data FROM message WHERE id = ?", (message_id,)).fetchone()
        parts = self._database.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", (message_id,))
        return StoredMessage(str(message_id), _object_in(info), [_object_in(part) for (part,) in parts])

    def _old_original_ids(self, earliest: int, latest: int) -> dict[str, str]:
        """Return the id of each message from between these times that is not itself a copy, by its `_copy_key`."""
        query = """SELECT message.id, data FROM session CROSS JOIN message ON session_id = session.id
                   WHERE message.time_created BETWEEN max(?, session.time_created) AND ?"""
        rows = self._database.execute(query, (earliest, latest))
        return {_copy_key(_object_in(info)): message_id for message_id, info in rows}

    def _new_message(self, session: Fields, message_id: object) -> StoredMessage:
        row = self._database.execute("SELECT * FROM session_message WHERE id = ?", (message_id,)).fetchone()
        data = _object_in(row["data"]) | {"type": row["type"]}
        if "session_part" in self._names:  # A reply's parts are here until it is finished.
            query = "SELECT data FROM session_part WHERE message_id = ? ORDER BY ordinal"
            parts = [_object_in(part) for (part,) in self._database.execute(query, (message_id,))]
            data["content"] = parts or data.get("content")
        if _is_copy(session, row["time_created"]):
            message_id = self._new_original_id(row) or message_id
        return version2.as_version1(str(message_id), data, self._media)

    def _new_original_id(self, copy: sqlite3.Row) -> str | None:
        query = f"""SELECT m.id FROM session_message AS m JOIN {self._session_tables[-1]} AS s ON s.id = m.session_id
                    WHERE m.time_created = ? AND m.seq = ? AND m.type = ? AND m.time_created >= s.time_created"""
        original = self._database.execute(query, (copy["time_created"], copy["seq"], copy["type"])).fetchone()
        return str(original["id"]) if original else None

    def _media(self, digest: str) -> str:
        row = self._database.execute("SELECT CAST(data AS BLOB) FROM blob WHERE hash = ?", (digest,)).fetchone()
        return b2a_base64(row[0], newline=False).decode() if row else ""


def _is_copy(session: Fields, created: object) -> bool:
    """Return whether a message is a fork's copy. It has a new id, but keeps its time, from before the fork's start."""
    return number(created) < number(session.get("time_created"))


def _copy_key(info: Fields) -> str:
    """Return what a message and its copies have in common."""
    return json.dumps([info.get("role"), info.get("agent"), info.get("time")], sort_keys=True)


def _object_in(cell: object) -> Fields:
    return parse_object(string(cell)) or {}
