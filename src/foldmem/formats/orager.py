"""orager's memories and sessions, in SQLite or JSON."""

from collections.abc import Iterator

from foldmem.core.facts import Entry, Ticket
from foldmem.core.records import SessionInfo, Skipped
from foldmem.formats.archive import Record
from foldmem.formats.carried import carried_id, proposal, when
from foldmem.formats.databases import Rows
from foldmem.formats.fields import Fields, Said, as_fields, objects, optional, parse_json
from foldmem.formats.messages import read_message


def read_tables(rows: Rows) -> Iterator[Said | Record]:
    for row in rows("sessions"):
        yield from read_snapshot(as_fields(parse_json(row["data"]), "a session"))
    for row in rows("memory_entries"):
        yield _memory(row | {"tags": parse_json(row.get("tags") or "[]")})
    if count := sum(not row.get("deleted") for row in rows("skills")):
        yield Skipped(f"orager's skills ({count:,})")


def read_memories(fields: Fields) -> Iterator[Record]:
    yield from map(_memory, objects(fields, "entries"))


def read_snapshot(fields: Fields) -> Iterator[Said | Record]:
    """Its messages have no times. Giving them the session's keeps their ids as the session grows."""
    name, at = str(fields["sessionid"]), when(fields, "createdat")
    yield SessionInfo(name, at, when(fields, "updatedat", "createdat"), model=optional(fields, "model", str) or None)
    yield from (Said(name, message, at) for item in objects(fields, "messages") for message in read_message(item))


def _memory(row: Fields) -> Record:
    text, at = str(row["content"] or ""), when(row, "created_at", "createdat")
    if row.get("type") == "master_context":
        return Entry(carried_id("master", "orager", row, text), text, at, "master")
    expires = when(row, "expires_at", "expiresat") if row.get("expires_at") or row.get("expiresat") else None
    ticket = Ticket(carried_id("ticket", "orager", row, text), text, at, expires=expires, agent="orager")
    importance = min(3, max(1, int(row.get("importance") or 2)))
    return proposal(ticket._replace(importance=importance, tags=tuple(map(str, row.get("tags") or ()))))
