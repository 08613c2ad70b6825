"""Finding the sessions in opencode's database or in one of its exports, of either version."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields
from foldmem.formats.text_files import check_document_size
from foldmem.readers.base import Batch
from foldmem.readers.databases import snapshot
from foldmem.readers.lenient import mapping, mappings, parse_object, string
from foldmem.readers.opencode import version2
from foldmem.readers.opencode.batches import read_session
from foldmem.readers.opencode.messages import StoredMessage
from foldmem.readers.opencode.tables import Tables

_LOCK_SECONDS = 0.5  # A hook must not wait long for a lock.


def last_updates(path: str) -> dict[str, int]:
    """Return when each session in the database last changed, in milliseconds, by its id. The newest comes first."""
    with _opened(path) as database:
        updates = Tables(database).last_updates()
    return dict(sorted(updates.items(), key=lambda update: (-update[1], update[0])))


def read_database(path: str, cursor: str | None, session: str | None, ended: bool) -> Iterator[Batch]:
    """Yield what is new in one session of the database, or in each of them if `session` is None."""
    session_ids = [session] if session else list(last_updates(path))
    for session_id in session_ids:
        with _opened(path) as database:
            yield from _read_stored_session(Tables(database), session_id, cursor, ended)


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
        if message.get("type") not in version2.BOOKKEEPING:
            stored.append(_exported_message(message, f"{session_id}:{index}"))
    as_row = info | mapping(info.get("location"))
    as_row |= {"parent_id": info.get("parentID"), "time_created": mapping(info.get("time")).get("created")}
    message_ids = [message.id for message in stored]
    yield from read_session(as_row, message_ids, lambda index: stored[index], cursor, ended)


def _exported_message(message: Fields, default_id: str) -> StoredMessage:
    if "type" in message:
        return version2.as_version1(string(message.get("id")) or default_id, message, media=lambda _digest: "")
    info = mapping(message.get("info"))
    return StoredMessage(string(info.get("id")) or default_id, info, mappings(message.get("parts")))


def _read_stored_session(tables: Tables, session_id: str, cursor: str | None, ended: bool) -> Iterator[Batch]:
    session = tables.session(session_id)
    if session:
        fetchers = tables.messages(session)
        message_ids = list(fetchers)
        yield from read_session(session, message_ids, lambda index: fetchers[message_ids[index]](), cursor, ended)


def _opened(path: str) -> AbstractContextManager[sqlite3.Connection]:
    return snapshot(path, path, "Give opencode's database, or a file from: opencode export ID", _LOCK_SECONDS)
