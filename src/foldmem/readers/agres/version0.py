"""The records of agres before version 1: sessions, turns, pins, decisions, tasks, errors and checkpoints."""

from collections.abc import Iterator
from typing import get_args

from foldmem.core.facts import Entry, FactKind, Proposal, Ticket
from foldmem.core.fields import Fields, IncomingMessage
from foldmem.core.records import Checkpoint, Pin, SessionInfo, Skipped
from foldmem.core.text import quoted
from foldmem.core.turns import Message, Role
from foldmem.formats.archive import Record
from foldmem.readers import databases
from foldmem.readers.foreign import Division, first_time, proposal, record_id

_ROLES: dict[str, Role] = {role: role for role in get_args(Role)}
_FINISHED_STATUSES = (
    *("done", "completed", "complete", "closed", "ended", "archived", "finished", "shipped", "resolved", "fixed"),
    *("merged", "cancelled", "canceled", "dropped", "abandoned", "wontfix", "obsolete"),
)


def records(tables: databases.Tables) -> Iterator[IncomingMessage | Record]:
    """Yield the records of every table."""
    for row in tables.rows("sessions"):
        if row.get("repo"):
            yield Division(f"agres's repos: {row['repo']}")
        yield _session(row)
    yield from map(_turn, sorted(tables.rows("turns"), key=lambda row: int(row["seq"])))
    yield from map(_pin, tables.rows("pins"))
    yield from map(_decision, tables.rows("decisions"))
    yield from map(_task, tables.rows("tasks"))
    yield from map(_error, tables.rows("errors"))
    yield from _checkpoints(tables)
    fold_count = sum(1 for _ in tables.rows("folds"))
    if fold_count:
        yield Skipped(f"agres's folds ({fold_count:,}), which are cut copies of its turns")


def _session(row: Fields) -> SessionInfo:
    started = first_time(row, "created_at")
    last_active = first_time(row, "updated_at", "created_at")
    goal = str(row.get("title") or "")
    info = SessionInfo(str(row["id"]), started, last_active, goal, model=row.get("model") or None)
    if _is_finished(row):
        return info._replace(state="ended")
    return info


def _turn(row: Fields) -> IncomingMessage:
    role = str(row["role"]).strip().lower()
    text = str(row["content"] or "")
    # A role that foldmem does not have is kept as the speaker's name.
    message = Message(_ROLES[role], text) if role in _ROLES else Message("system", text, speaker=role)
    return IncomingMessage(str(row["session_id"]), message, first_time(row, "created_at"), f"agres {row['seq']}")


def _pin(row: Fields) -> Pin:
    text = str(row["text"])
    return Pin(record_id("pin", "agres", row, text), text, first_time(row, "created_at"))


def _decision(row: Fields) -> Proposal:
    text = str(row["decision"])
    rejected = bool(row.get("rejected"))
    kind: FactKind = "decision" if rejected or row.get("accepted") else "open_question"
    # The outcome is part of the id, so that a question that has since been decided is imported again.
    ticket_id = record_id("ticket", "agres", row, f"{kind} {rejected} {text}")
    at = first_time(row, "created_at")
    return proposal(Ticket(ticket_id, text, at, kind, rejected=rejected, agent="agres", session=_session_name(row)))


def _task(row: Fields) -> Entry:
    text = str(row["objective"])
    ended = None
    if _is_finished(row):
        ended = first_time(row, "updated_at", "created_at")
    task_id = record_id("task", "agres", row, text)
    return Entry(task_id, text, first_time(row, "created_at"), "task", _session_name(row), ended)


def _error(row: Fields) -> Entry:
    text = "\n".join(str(row[key]) for key in ("message", "context") if row.get(key))
    error_id = record_id("error", "agres", row, text)
    return Entry(error_id, text, first_time(row, "created_at"), "error", _session_name(row))


def _checkpoints(tables: databases.Tables) -> Iterator[Checkpoint | Skipped]:
    """Yield each checkpoint that has a reason. agres does not say which turn it was made at."""
    sessions = {str(row["id"]) for row in tables.rows("sessions")}
    for row in tables.rows("checkpoints"):
        reason = str(row.get("reason") or "").strip()
        session = str(row.get("session_id"))
        if reason and session in sessions:
            checkpoint_id = record_id("checkpoint", "agres", row, reason)
            yield Checkpoint(checkpoint_id, session, None, reason, first_time(row, "created_at"))
        elif reason:
            yield Skipped(f"agres's checkpoint {quoted(reason)}: its session is gone")


def _is_finished(row: Fields) -> bool:
    return str(row.get("status")).lower() in _FINISHED_STATUSES


def _session_name(row: Fields) -> str | None:
    if not row.get("session_id"):
        return None
    return str(row["session_id"])
