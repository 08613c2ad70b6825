"""opencode's database and exports. The database also holds credentials: only its conversation tables are read."""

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
from foldmem.readers.lenient import mapping, mappings, number, parsed, string
from foldmem.readers.opencode.messages import Entry, read_entries

_WAIT_SECONDS = 0.5  # A hook must not wait for a lock.


def sessions(path: str) -> list[tuple[str, int]]:
    """Each session's id and its last update in milliseconds, newest first."""
    with _opened(path) as database:
        rows = database.execute("SELECT id, time_updated FROM session ORDER BY time_updated DESC, id")
        return [(own, number(updated)) for own, updated in rows if string(own)]


def context_size(models_json_path: str, model: str) -> int | None:
    """`model` is `provider/id`, as in a SessionDetails, or a bare id. The file is opencode's cached catalogue."""
    try:
        with open(models_json_path, encoding="utf-8", errors="replace") as file:
            providers = parsed(file.read()) or {}
    except OSError:
        return None
    provider, _, own = model.partition("/")
    for key, wanted in [(provider, own), *((key, wanted) for wanted in (model, own) for key in providers)]:
        entry = mapping(mapping(mapping(providers.get(key)).get("models")).get(wanted))
        if size := number(mapping(entry.get("limit")).get("context")):
            return size
    return None


def read_database(path: str, cursor: str | None, session: str | None, ended: bool) -> Iterator[Batch]:
    for own in [session] if session else [own for own, _ in sessions(path)]:
        with _opened(path) as database:
            if row := database.execute("SELECT * FROM session WHERE id = ?", (own,)).fetchone():
                yield from _read_session(database, dict(row), cursor, ended)


def read_export(path: str, cursor: str | None, session: str | None, ended: bool) -> Iterator[Batch]:
    with open(path, encoding="utf-8", errors="replace") as file:
        check_document_size(file, path)
        export = parsed("".join(file.read().partition("{")[1:]))  # Some versions print a line before it.
    if not export or not string((info := mapping(export.get("info"))).get("id")):
        raise BadInput(f"{path}: not an opencode database or a whole export. Write one with: opencode export ID")
    if session in (None, info["id"]):
        messages = [
            (mapping(each.get("info")), mappings(each.get("parts"))) for each in mappings(export.get("messages"))
        ]
        ids = [string(data.get("id")) or f"{info['id']}:{index}" for index, (data, _) in enumerate(messages)]
        info |= {"parent_id": info.get("parentID"), "time_created": mapping(info.get("time")).get("created")}
        yield from read_entries(info, ids, lambda index: Entry(ids[index], *messages[index]), cursor, ended)


def _read_session(database: sqlite3.Connection, info: Fields, cursor: str | None, ended: bool) -> Iterator[Batch]:
    query = "SELECT id, time_created FROM message WHERE session_id = ? AND id NOT NULL ORDER BY time_created, id"
    rows = database.execute(query, (info["id"],)).fetchall()
    copied = [number(at) for _, at in rows if number(at) < number(info.get("time_created"))]
    originals = cache(lambda: _originals(database, copied[0], copied[-1]))

    def entry(index: int) -> Entry:
        own = rows[index][0]
        data = parsed(string(database.execute("SELECT data FROM message WHERE id = ?", (own,)).fetchone()[0])) or {}
        parts = database.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", (own,))
        if index < len(copied):
            own = originals().get(_likeness(data), own)
        return Entry(str(own), data, [parsed(string(part)) or {} for (part,) in parts])

    return read_entries(info, [str(own) for own, _ in rows], entry, cursor, ended)


def _originals(database: sqlite3.Connection, first: int, last: int) -> dict[str, str]:
    """A fork's copies have new ids but keep their times, which are from before the fork's own start."""
    query = """SELECT message.id, data FROM session CROSS JOIN message ON session_id = session.id
               WHERE message.time_created BETWEEN max(?, session.time_created) AND ?"""
    rows = database.execute(query, (first, last))
    return {_likeness(parsed(string(data)) or {}): own for own, data in rows}


def _likeness(data: Fields) -> str:
    return json.dumps([data.get(key) for key in ("role", "agent", "time")], sort_keys=True)


def _opened(path: str) -> AbstractContextManager[sqlite3.Connection]:
    return snapshot(path, path, "Give opencode's database, or a file from: opencode export ID", _WAIT_SECONDS)
