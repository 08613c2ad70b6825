"""The reader of orager's memories, sessions and skills: how to recognise each of its kinds of file."""

import os
from collections.abc import Iterator

from foldmem.core.fields import IncomingMessage, as_fields, list_of_objects, parse_json
from foldmem.core.records import Skipped
from foldmem.core.text import counted
from foldmem.formats.archive import Record
from foldmem.readers import databases
from foldmem.readers.foreign import checked
from foldmem.readers.opening import Opening
from foldmem.readers.orager import memories, sessions, trajectories
from foldmem.readers.records import LocatedRecord, RecordReader

_OWN_NAMES = ("orager.db", "sessions", "trajectories")  # Of what lies beside MEMORY.md.


def claims(opening: Opening) -> bool:
    """Return whether the file is one of orager's databases, sessions, trajectories or files of memories."""
    tests = (_is_database, _is_session_log, _is_trajectory, _is_markdown, _is_memory_file)
    return any(test(opening) for test in tests)


def read(path: str, _session: str, shown_as: str) -> Iterator[LocatedRecord]:
    """Yield the records of any of those kinds of file."""
    return checked(_records(Opening(path), shown_as), shown_as)


def _records(opening: Opening, shown_as: str) -> Iterator[IncomingMessage | Record]:
    if opening.is_database:
        with databases.opened(opening.path, shown_as) as tables:
            yield from _read_tables(tables)
    elif _is_session_log(opening):
        yield from sessions.read_log(opening.path, shown_as)
    elif _is_trajectory(opening):
        yield from trajectories.read(opening.path, shown_as)
    elif _is_markdown(opening):
        yield from memories.read_markdown(opening.path, shown_as)
    else:
        if opening.document.get("memorykey"):
            yield memories.division(opening.document["memorykey"])
        yield from map(memories.memory, list_of_objects(opening.document, "entries"))


def _is_database(opening: Opening) -> bool:
    tables = opening.tables
    return "memory_entries" in tables or "data" in tables.get("sessions", ()) or "use_count" in tables.get("skills", ())


def _is_session_log(opening: Opening) -> bool:
    """Cline's sessions have the same two keys."""
    return {"sessionid", "messages"} <= opening.first_object.keys() and not opening.path.endswith(".messages.json")


def _is_trajectory(opening: Opening) -> bool:
    """Other agents print the same first event, so the file must also lie where orager puts it."""
    folder = os.path.basename(os.path.dirname(os.path.abspath(opening.path)))
    return folder == "trajectories" and "session_id" in opening.first_object and "subtype" in opening.first_object


def _is_markdown(opening: Opening) -> bool:
    folder, name = os.path.split(os.path.abspath(opening.path))
    if name != "MEMORY.md":
        return False
    return folder.endswith("orager") or any(os.path.exists(os.path.join(folder, own)) for own in _OWN_NAMES)


def _is_memory_file(opening: Opening) -> bool:
    document = opening.document
    return "memorykey" in document and "role" not in document and "messages" not in document


def _read_tables(tables: databases.Tables) -> Iterator[Record]:
    for row in tables.rows("sessions"):
        snapshot = as_fields(parse_json(row["data"]), "a session")
        yield from sessions.read_snapshots([snapshot | {"trashed": snapshot.get("trashed") or row.get("trashed")}])
    for row in tables.rows("memory_entries"):
        if row.get("memory_key"):
            yield memories.division(row["memory_key"])
        yield memories.memory(row | {"tags": parse_json(row.get("tags") or "[]")})
    deleted = 0
    for row in tables.rows("skills"):
        if str(row.get("deleted") or 0).lower() in ("0", "false"):
            yield memories.skill(row)
        else:
            deleted += 1
    if deleted:
        yield Skipped(f"{counted(deleted, 'skill')} that orager had deleted")


READER = RecordReader("orager", claims, read, side_suffixes=databases.JOURNAL_SUFFIXES)
