"""orager's memories, sessions and skills, in SQLite or JSON."""

import re
from collections.abc import Iterator

from foldmem.core.facts import Entry, Proposal, Ticket
from foldmem.core.fields import Fields, IncomingMessage, as_fields, objects, optional, parse_json
from foldmem.core.ids import id_from_content
from foldmem.core.text import counted
from foldmem.core.turns import Turn
from foldmem.formats.archive import Record
from foldmem.messages.parse import read_message
from foldmem.readers.databases import Rows
from foldmem.readers.foreign import Division, Followed, carried_id, proposal, when


def read_tables(rows: Rows) -> Iterator[IncomingMessage | Record]:
    for row in rows("sessions"):
        yield from read_snapshot(as_fields(parse_json(row["data"]), "a session"))
    for row in rows("memory_entries"):
        yield from _division(row.get("memory_key"))
        yield _memory(row | {"tags": parse_json(row.get("tags") or "[]")})
    yield from (_skill(row) for row in rows("skills") if str(row.get("deleted") or 0).lower() in ("0", "false"))


def read_memories(fields: Fields) -> Iterator[Record]:
    yield from _division(fields.get("memorykey"))
    yield from map(_memory, objects(fields, "entries"))


def read_snapshot(fields: Fields) -> Iterator[IncomingMessage | Record]:
    """Its messages have no times. Giving them the session's keeps their ids as the session grows."""
    name, at = str(fields["sessionid"]), when(fields, "createdat")
    turns: list[Turn] = []
    head = None
    for message in (message for item in objects(fields, "messages") for message in read_message(item)):
        turns.append(Turn(id_from_content(head or name, message, at), name, at, message, head))
        head = turns[-1].id
    model = optional(fields, "model", str) or None
    yield Followed(name, at, when(fields, "updatedat", "createdat"), model=model, head=head)
    yield from turns


def _division(key: object) -> list[Division]:
    return [Division(f"orager's memory keys: {key}")] if key else []


def _skill(row: Fields) -> Proposal:
    """Its record is kept as words: the counts here are only of outcomes that had evidence."""
    text, uses = str(row["text"] or ""), int(row.get("use_count") or 0)
    rate = float(row["success_rate"]) if uses and row.get("success_rate") is not None else None
    reason = f"orager used it {counted(uses, 'time')}" + ("" if rate is None else f", with {rate:.0%} success")
    ticket = Ticket(carried_id("ticket", "orager's skill", row, text), text, when(row, "created_at"), agent="orager")
    ticket = proposal(ticket._replace(reason=reason)).ticket._replace(kind="skill")
    if ticket.live and uses >= 3 and rate is not None and rate < 1 / 3:
        return Proposal(ticket._replace(status="rejected", action="discard", reason=f"it kept failing; {reason}"))
    return Proposal(ticket._replace(tags=(re.split(r"[,.:\n]\s", text)[0], text) if ticket.live else ()))


def _memory(row: Fields) -> Record:
    text, at = str(row["content"] or ""), when(row, "created_at", "createdat")
    if row.get("type") == "master_context":
        return Entry(carried_id("master", "orager", row, text), text, at, "master")
    expires = when(row, "expires_at", "expiresat") if row.get("expires_at") or row.get("expiresat") else None
    ticket = Ticket(carried_id("ticket", "orager", row, text), text, at, expires=expires, agent="orager")
    importance = int(min(3, max(1, float(row.get("importance") or 2))))
    return proposal(ticket._replace(importance=importance, tags=tuple(map(str, row.get("tags") or ()))))
