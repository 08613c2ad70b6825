"""The reader of opencode's database and exports: how to recognise them, and where its files are kept."""

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from foldmem.machine.settings import opencode_database
from foldmem.readers import databases
from foldmem.readers.base import AgentReader, Batch

if TYPE_CHECKING:
    from foldmem.readers.opening import Opening

# An object that opens with "info" and a session's id. Some versions print a line before it.
_EXPORT_START = rb'(?s)\W*(?:Exporting session[^{]*)?\{\s*"info"\s*:\s*\{[^{]*"id"\s*:\s*"ses'
_KEY_COLUMNS = {"session": "id", "message": "session_id", "part": "message_id"}  # By table.


def claims(opening: "Opening") -> bool:
    """Return whether the file is opencode's database, or what `opencode export` prints."""
    if opening.is_database:
        return all(column in opening.tables.get(table, ()) for table, column in _KEY_COLUMNS.items())
    return not opening.has_plain_turn and not opening.is_array and bool(re.match(_EXPORT_START, opening.start))


def read(path: str, cursor: str | None, session: str | None, ended: bool) -> Iterator[Batch]:
    """Yield what is new since `cursor` in one session, or in all of them if `session` is None."""
    from foldmem.readers.opencode import sessions

    if databases.is_database(path):
        return sessions.read_database(path, cursor, session, ended)
    return sessions.read_export(path, cursor, session, ended)


def history() -> Iterator[str]:
    """Yield the path of the database, if there is one."""
    if os.path.isfile(opencode_database()):
        yield opencode_database()


def _list_sessions(path: str) -> dict[str, float] | None:
    from foldmem.readers.opencode.sessions import sessions

    if not databases.is_database(path):
        return None
    return {session: milliseconds / 1_000 for session, milliseconds in sessions(path)}


def _context_size(model: str) -> int | None:
    from foldmem.readers.opencode.sessions import context_size

    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return context_size(os.path.join(cache, "opencode", "models.json"), model)


READER = AgentReader(
    "opencode",
    claims,
    read,
    history,
    side_suffixes=databases.JOURNAL_SUFFIXES,
    list_sessions=_list_sessions,
    context_size=_context_size,
    undo_deletes_messages=True,
)
