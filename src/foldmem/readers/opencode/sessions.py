"""Finding the sessions in opencode's database or in one of its exports.

The database also holds credentials. Only the tables `session`, `message` and `part` are read.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import cache

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields
from foldmem.formats.text_files import check_document_size
from foldmem.readers.base import Batch
from foldmem.readers.databases import snapshot
from foldmem.readers.lenient import mapping, mappings, number, parse_object, string
from foldmem.readers.opencode.batches import read_session
from foldmem.readers.opencode.messages import StoredMessage

_LOCK_SECONDS = 0.5  # A hook must not wait long for a lock.


def last_updates(path: str) -> dict[str, int]:
    """Return when each session in the database last changed, in milliseconds, by its id. The newest comes first."""
    with _opened(path) as database:
        rows = database.execute("SELECT id, time_updated FROM session ORDER BY time_updated DESC, id")
        return {session_id: number(updated) for session_id, updated in rows if string(session_id)}


def read_database(path: str, cursor: str | None, session: str | None, ended: bool) -> Iterator[Batch]:
    """Yield what is new in one session of the database, or in each of them if `session` is None."""
    session_ids = [session] if session else list(last_updates(path))
    for session_id in session_ids:
        with _opened(path) as database:
            row = database.execute("SELECT * FROM session WHERE id = ?", (session_id,)).fetchone()
            if row:
                yield from _read_stored_session(database, dict(row), cursor, ended)


def read_export(path: str, cursor: str | None, session: str | None, ended: bool) -> Iterator[Batch]:
    """Yield what is new in a file from `opencode export`, unless `session` names some other session."""
    with open(path, encoding="utf-8", errors="replace") as file:
        check_document_size(file, path)
        _, brace, rest = file.read().partition("{")  # Some versions print a line before the JSON.
    export = parse_object(brace + rest) or {}
    info = mapping(export.get("info"))
    session_id = string(info.get("id"))
    if not session_id:
        raise BadInput(f"{path}: not an opencode database or a whole export. Write one with: opencode export ID")
    if session is not None and session != session_id:
        return
    stored = []
    for index, message in enumerate(mappings(export.get("messages"))):
        message_info = mapping(message.get("info"))
        message_id = string(message_info.get("id")) or f"{session_id}:{index}"
        stored.append(StoredMessage(message_id, message_info, mappings(message.get("parts"))))
    as_row = info | {"parent_id": info.get("parentID"), "time_created": mapping(info.get("time")).get("created")}
    message_ids = [message.id for message in stored]
    yield from read_session(as_row, message_ids, lambda index: stored[index], cursor, ended)


def _read_stored_session(
    database: sqlite3.Connection, session: Fields, cursor: str | None, ended: bool
) -> Iterator[Batch]:
    """Read a session of the database. A fork's copies of messages are given their originals' ids, to be stored once."""
    query = "SELECT id, time_created FROM message WHERE session_id = ? AND id NOT NULL ORDER BY time_created, id"
    rows = database.execute(query, (session["id"],)).fetchall()
    # The copies have new ids but keep their times, which are from before the fork's own start.
    started = number(session.get("time_created"))
    copy_times = [number(created) for _, created in rows if number(created) < started]

    @cache
    def original_ids() -> dict[str, str]:
        return _original_ids(database, copy_times[0], copy_times[-1])

    def fetch(index: int) -> StoredMessage:
        stored = _fetch(database, rows[index]["id"])
        if index < len(copy_times):
            return stored._replace(id=str(original_ids().get(_copy_key(stored.info), stored.id)))
        return stored

    return read_session(session, [str(message_id) for message_id, _ in rows], fetch, cursor, ended)


def _fetch(database: sqlite3.Connection, message_id: object) -> StoredMessage:
    (info,) = database.execute("SELECT data FROM message WHERE id = ?", (message_id,)).fetchone()
    parts = database.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", (message_id,))
    return StoredMessage(str(message_id), _object_in(info), [_object_in(part) for (part,) in parts])


def _original_ids(database: sqlite3.Connection, earliest: int, latest: int) -> dict[str, str]:
    """Return the id of each message from between these times that is not itself a copy, by its `_copy_key`."""
    query = """SELECT message.id, data FROM session CROSS JOIN message ON session_id = session.id
               WHERE message.time_created BETWEEN max(?, session.time_created) AND ?"""
    rows = database.execute(query, (earliest, latest))
    return {_copy_key(_object_in(info)): message_id for message_id, info in rows}


def _copy_key(info: Fields) -> str:
    """Return what a message and its copies have in common."""
    return json.dumps([info.get("role"), info.get("agent"), info.get("time")], sort_keys=True)


def _object_in(cell: object) -> Fields:
    return parse_object(string(cell)) or {}


def _opened(path: str) -> AbstractContextManager[sqlite3.Connection]:
    return snapshot(path, path, "Give opencode's database, or a file from: opencode export ID", _LOCK_SECONDS)
