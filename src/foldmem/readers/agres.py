"""agres.db."""

from collections.abc import Iterator
from typing import get_args

from foldmem.core.facts import Entry, FactKind, Ticket
from foldmem.core.fields import IncomingMessage
from foldmem.core.records import Pin, SessionInfo, Skipped
from foldmem.core.turns import Message, Role
from foldmem.formats.archive import Record
from foldmem.readers.databases import Rows
from foldmem.readers.foreign import Division, carried_id, proposal, when

_ROLES: dict[str, Role] = {role: role for role in get_args(Role)}
_OVER = ("done", "completed", "complete", "closed", "ended", "cancelled", "archived")


def read(rows: Rows) -> Iterator[IncomingMessage | Record]:
    for row in rows("sessions"):
        if row.get("repo"):
            yield Division(f"agres's repos: {row['repo']}")
        started, active = when(row, "created_at"), when(row, "updated_at", "created_at")
        info = SessionInfo(str(row["id"]), started, active, str(row.get("title") or ""), model=row.get("model") or None)
        yield info._replace(state="ended") if str(row.get("status")).lower() in _OVER else info
    for row in sorted(rows("turns"), key=lambda row: int(row["seq"])):
        role = str(row["role"]).strip().lower()
        message = Message(
            _ROLES.get(role, "system"), str(row["content"] or ""), speaker=None if role in _ROLES else role
        )
        yield IncomingMessage(str(row["session_id"]), message, when(row, "created_at"), f"agres {row['seq']}")
    for row in rows("pins"):
        yield Pin(carried_id("pin", "agres", row, row["text"]), str(row["text"]), when(row, "created_at"))
    for row in rows("decisions"):
        text, rejected = str(row["decision"]), bool(row.get("rejected"))
        kind: FactKind = "decision" if rejected or row.get("accepted") else "open_question"
        name = carried_id("ticket", "agres", row, f"{kind} {rejected} {text}")  # Once settled, it comes again.
        ticket = Ticket(name, text, when(row, "created_at"), kind, rejected=rejected)
        yield proposal(ticket._replace(agent="agres", session=_session(row)))
    for row in rows("tasks"):
        ended = when(row, "updated_at", "created_at") if str(row.get("status")).lower() in _OVER else None
        text = str(row["objective"])
        yield Entry(carried_id("task", "agres", row, text), text, when(row, "created_at"), "task", _session(row), ended)
    for row in rows("errors"):
        text = "\n".join(str(row[key]) for key in ("message", "context") if row.get(key))
        yield Entry(carried_id("error", "agres", row, text), text, when(row, "created_at"), "error", _session(row))
    if count := sum(1 for _ in rows("folds")):
        yield Skipped(f"agres's folds ({count:,}), which are cut copies of its turns")


def _session(row: dict[str, object]) -> str | None:
    return str(row["session_id"]) if row.get("session_id") else None
