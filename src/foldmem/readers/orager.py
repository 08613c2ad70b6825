"""The reader of orager's memories, sessions and skills, from its databases or its JSON files."""

import re
from collections import deque
from collections.abc import Iterator

from foldmem.core.facts import Entry, Proposal, Ticket
from foldmem.core.fields import Fields, as_fields, list_of_objects, optional, parse_json
from foldmem.core.ids import id_from_content
from foldmem.core.text import counted
from foldmem.core.turns import Turn
from foldmem.formats.archive import Record
from foldmem.formats.text_files import json_objects, numbered_lines, open_text
from foldmem.messages.parse import read_message
from foldmem.readers import databases
from foldmem.readers.foreign import Division, FollowedSession, checked, first_time, proposal, record_id
from foldmem.readers.opening import Opening
from foldmem.readers.records import LocatedRecord, RecordReader

# A skill is rejected if it was used at least this often, and succeeded less often than this.
_USES_TO_JUDGE = 3
_MIN_SUCCESS_RATE = 1 / 3

_LOW_IMPORTANCE = 1
_DEFAULT_IMPORTANCE = 2
_HIGH_IMPORTANCE = 3


def claims(opening: Opening) -> bool:
    """Return whether the file is one of orager's databases, session logs or files of memories."""
    return _is_database(opening) or _is_session_log(opening) or _is_memory_file(opening)


def read(path: str, _session: str, shown_as: str) -> Iterator[LocatedRecord]:
    """Yield the records of any of the three kinds of file."""
    opening = Opening(path)
    if opening.is_database:
        with databases.opened(path, shown_as) as tables:
            yield from checked(_read_tables(tables), shown_as)
    elif _is_session_log(opening):
        yield from checked(_read_session_log(path, shown_as), shown_as)
    else:
        yield from checked(_read_memory_file(opening.document), shown_as)


def _is_database(opening: Opening) -> bool:
    tables = opening.tables
    return "memory_entries" in tables or "data" in tables.get("sessions", ()) or "use_count" in tables.get("skills", ())


def _is_session_log(opening: Opening) -> bool:
    return "sessionid" in opening.first_object and "messages" in opening.first_object


def _is_memory_file(opening: Opening) -> bool:
    document = opening.document
    return "memorykey" in document and "role" not in document and "messages" not in document


def _read_tables(tables: databases.Tables) -> Iterator[Record]:
    for row in tables.rows("sessions"):
        yield from _session(as_fields(parse_json(row["data"]), "a session"))
    for row in tables.rows("memory_entries"):
        if row.get("memory_key"):
            yield _division(row["memory_key"])
        yield _memory(row | {"tags": parse_json(row.get("tags") or "[]")})
    for row in tables.rows("skills"):
        is_live = str(row.get("deleted") or 0).lower() in ("0", "false")
        if is_live:
            yield _skill(row)


def _read_session_log(path: str, shown_as: str) -> Iterator[Record]:
    """Yield the session as the log's last line has it. Each line is a snapshot of the whole session."""
    with open_text(path) as file:
        last_snapshot = deque(json_objects(numbered_lines(file, shown_as)), maxlen=1)
    for snapshot in last_snapshot:
        yield from _session(snapshot)


def _read_memory_file(document: Fields) -> Iterator[Record]:
    if document.get("memorykey"):
        yield _division(document["memorykey"])
    yield from map(_memory, list_of_objects(document, "entries"))


def _session(snapshot: Fields) -> Iterator[Record]:
    """Yield a session and its turns. They have no times, and giving them the session's keeps their ids as it grows."""
    name = str(snapshot["sessionid"])
    started = first_time(snapshot, "createdat")
    turns = []
    head = None
    for item in list_of_objects(snapshot, "messages"):
        for message in read_message(item):
            turn = Turn(id_from_content(head or name, message, started), name, started, message, head)
            turns.append(turn)
            head = turn.id
    model = optional(snapshot, "model", str) or None
    yield FollowedSession(name, started, first_time(snapshot, "updatedat", "createdat"), model=model, head=head)
    yield from turns


def _division(memory_key: object) -> Division:
    return Division(f"orager's memory keys: {memory_key}")


def _skill(row: Fields) -> Proposal:
    """Return a skill's ticket. orager's counts go in its reason, as foldmem counts only outcomes that have evidence."""
    text = str(row["text"] or "")
    uses = int(row.get("use_count") or 0)
    reason = f"orager used it {counted(uses, 'time')}"
    kept_failing = False
    if uses and row.get("success_rate") is not None:
        success_rate = float(row["success_rate"])
        reason += f", with {success_rate:.0%} success"
        kept_failing = uses >= _USES_TO_JUDGE and success_rate < _MIN_SUCCESS_RATE
    ticket_id = record_id("ticket", "orager's skill", row, text)
    ticket = Ticket(ticket_id, text, first_time(row, "created_at"), agent="orager", reason=reason)
    # It is checked as a fact, since "skill" is not a kind that a proposal may have.
    ticket = proposal(ticket).ticket._replace(kind="skill")
    if not ticket.live:
        return Proposal(ticket)
    if kept_failing:
        return Proposal(ticket._replace(status="rejected", action="discard", reason=f"it kept failing; {reason}"))
    first_clause = re.split(r"[,.:\n]\s", text)[0]
    return Proposal(ticket._replace(tags=(first_clause, text)))


def _memory(row: Fields) -> Record:
    """Return the master context, or a proposed fact. A database spells a key `created_at`, and a file `createdat`."""
    text = str(row["content"] or "")
    at = first_time(row, "created_at", "createdat")
    if row.get("type") == "master_context":
        return Entry(record_id("master", "orager", row, text), text, at, "master")
    expires = None
    if row.get("expires_at") or row.get("expiresat"):
        expires = first_time(row, "expires_at", "expiresat")
    importance = float(row.get("importance") or _DEFAULT_IMPORTANCE)
    ticket = Ticket(
        record_id("ticket", "orager", row, text),
        text,
        at,
        expires=expires,
        agent="orager",
        importance=int(min(_HIGH_IMPORTANCE, max(_LOW_IMPORTANCE, importance))),
        tags=tuple(map(str, row.get("tags") or ())),
    )
    return proposal(ticket)


READER = RecordReader("orager", claims, read, side_suffixes=databases.JOURNAL_SUFFIXES)
