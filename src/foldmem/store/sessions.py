"""Storing sessions. Like a git branch, a session is a name that points at its last turn, which is called its head."""

from datetime import datetime
from typing import NamedTuple

from foldmem.core.errors import NotFound
from foldmem.core.limits import NAME_CHARS
from foldmem.core.records import SessionInfo, SessionState
from foldmem.core.text import ERASED, checked_name, decode, encode, one_line, quoted
from foldmem.core.times import from_micros, to_micros
from foldmem.store import changes, operations
from foldmem.store.database import Row, sql_placeholders
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.turns import START, Position

_SELECT = """
    SELECT s.n, s.epoch, t.n, t.id, t.number, t.total,
        s.name, s.started, s.active, s.goal, s.state, s.host, s.model, s.context_size,
        s.branch, s.forked_from, s.parent, s.used_tokens
    FROM sessions s
    LEFT JOIN turns t ON t.n = s.head
    WHERE s.namespace = ?
"""
_LAST_ACTIVE_FIRST = "s.active DESC, s.n DESC"


class SessionRow(NamedTuple):
    """A session as the store has it: its public details, with the row id and the head that queries need."""

    row: int
    epoch: int  # Goes up whenever its turns change other than by growing, as in a rewind or an erasure.
    position: Position  # That of its head, or START if it has no turns.
    info: SessionInfo


def find(namespace: OpenNamespace, name: str) -> SessionRow | None:
    """Return the session with this name, or None."""
    found = namespace.db.row(f"{_SELECT} AND s.name = ?", namespace.row, checked_name(name, "session"))
    return _session(found) if found else None


def get(namespace: OpenNamespace, name: str) -> SessionRow:
    """Return the session with this name, or raise NotFound."""
    session = find(namespace, name)
    if session is None:
        raise not_found_error(namespace, name)
    return session


def not_found_error(namespace: OpenNamespace, name: str | None) -> NotFound:
    """Return the error for when no session has this name or, without a name, for when none is open."""
    if name is not None:
        return NotFound(f"there is no session {quoted(name)} in namespace {namespace.name}. See: foldmem sessions list")
    if latest(namespace, ended=True):
        return NotFound(f"namespace {namespace.name} has no open session. Run: foldmem start GOAL, or: foldmem resume")
    return NotFound(f"namespace {namespace.name} has no sessions yet. Run: foldmem start GOAL")


def latest(namespace: OpenNamespace, *, hosted: bool = True, ended: bool = False) -> SessionRow | None:
    """Return the open session that was last active, or None. Sub-agents' sessions do not count.

    `ended=True` counts ended sessions too. `hosted=False` leaves out those that were captured from a host.
    """
    select = f"{_SELECT} AND s.parent IS NULL"
    if ended:
        select += " AND s.state != 'erased'"
    else:
        select += " AND s.state = 'open'"
    if not hosted:
        select += " AND s.host IS NULL"
    found = namespace.db.row(f"{select} ORDER BY {_LAST_ACTIVE_FIRST} LIMIT 1", namespace.row)
    return _session(found) if found else None


def previous(namespace: OpenNamespace, current: str | None, branch: str | None) -> SessionRow | None:
    """Return the session that was last active, other than the one named `current`, or None.

    Sessions on this git branch, or on no known branch, are preferred. Empty, erased and sub-agents' ones do not count.
    """
    if current:
        checked_name(current, "session")
    select = f"""
        {_SELECT} AND s.head IS NOT NULL AND s.state != 'erased' AND s.parent IS NULL AND s.name != ?
        ORDER BY coalesce(s.branch, ?) = ? DESC, {_LAST_ACTIVE_FIRST}
        LIMIT 1
    """
    found = namespace.db.row(select, namespace.row, current or "", branch or "", branch or "")
    return _session(found) if found else None


def listing(namespace: OpenNamespace) -> list[SessionRow]:
    """Return every session, erased ones too, the last active first."""
    found = namespace.db.rows(f"{_SELECT} ORDER BY {_LAST_ACTIVE_FIRST}", namespace.row)
    return [_session(columns) for columns in found]


def open_and_empty(namespace: OpenNamespace, idle_since: datetime) -> list[SessionRow]:
    """Return the open sessions that have no turns, and were last active before this time."""
    select = f"{_SELECT} AND s.state = 'open' AND s.head IS NULL AND s.active < ? ORDER BY s.n"
    return [_session(columns) for columns in namespace.db.rows(select, namespace.row, to_micros(idle_since))]


def add(namespace: OpenNamespace, info: SessionInfo, head: Position = START) -> SessionRow:
    """Store a session with this head, overwriting any of the same name, and return it as stored."""
    fields = {
        "started": to_micros(info.started),
        "active": to_micros(info.last_active),
        "goal": encode(info.goal),
        "state": info.state,
        "host": info.host,
        "model": info.model,
        "context_size": info.context_size,
        "branch": info.branch,
        "forked_from": info.forked_from,
        "parent": info.parent,
        "used_tokens": info.used_tokens,
        "head": head.row or None,
    }
    columns = ", ".join(fields)
    values = list(fields.values())
    upsert = f"""
        INSERT INTO sessions (namespace, name, {columns}) VALUES (?, ?, {sql_placeholders(values)})
        ON CONFLICT (namespace, name) DO UPDATE SET ({columns}) = ({sql_placeholders(values)})
    """
    namespace.db.run(upsert, namespace.row, checked_name(info.name, "session"), *values, *values)
    changes.touch(namespace, "session", info.name)
    return get(namespace, info.name)


def advance(namespace: OpenNamespace, row: int, head: Position, active: datetime) -> None:
    """Move a session's head forward to a turn that follows from it. Its last activity becomes `active`, if later."""
    micros = to_micros(active)
    namespace.db.run("UPDATE sessions SET active = ? WHERE n = ? AND active < ?", micros, row, micros)
    _update_and_touch(namespace, row, "head = ?", head.row or None)


def backdate(namespace: OpenNamespace, row: int, at: datetime) -> None:
    """Move a session's start back to `at`, if that is earlier. A search by time relies on no turn preceding it."""
    micros = to_micros(at)
    namespace.db.run("UPDATE sessions SET started = ? WHERE n = ? AND started > ?", micros, row, micros)


def update_details(
    namespace: OpenNamespace,
    row: int,
    model: str | None,
    context_size: int | None,
    branch: str | None,
    used_tokens: int | None,
) -> None:
    """Update a session's details. None leaves a detail as it is."""
    if model:
        model = one_line(model, NAME_CHARS)
    if branch:
        branch = one_line(branch, NAME_CHARS)
    assignments = """
        model = coalesce(?, model),
        context_size = coalesce(?, context_size),
        branch = coalesce(?, branch),
        used_tokens = coalesce(?, used_tokens)
    """
    _update_and_touch(namespace, row, assignments, model, context_size, branch, used_tokens)


def compacted_turns(namespace: OpenNamespace, row: int) -> int:
    """Return how many turns the session had when its host last compacted its context, or 0 if it never has."""
    return int(namespace.db.value("SELECT compacted FROM sessions WHERE n = ?", row))


def mark_compacted(namespace: OpenNamespace, row: int, number: int) -> None:
    """Record that the session's host has dropped the turns up to this number from its context."""
    namespace.db.run("UPDATE sessions SET compacted = ? WHERE n = ?", number, row)


def set_state(namespace: OpenNamespace, row: int, state: SessionState) -> None:
    """Mark a session as open, ended or erased."""
    _update_and_touch(namespace, row, "state = ?", state)


def erase_goal(namespace: OpenNamespace, session: SessionRow) -> None:
    """Erase a session's goal, and record an operation so that other stores erase it too."""
    _update_and_touch(namespace, session.row, "goal = ?", encode(ERASED))
    operations.record(namespace, "erase", "goals", ids=[session.info.name])


def replace_goal(namespace: OpenNamespace, session: SessionRow, goal: str) -> None:
    """Give a session another wording of its goal."""
    _update_and_touch(namespace, session.row, "goal = ?", encode(goal))


def model_id(name: str) -> str:
    """Return what an erasure calls the model of the session with this name."""
    return f"the model of {name}"


def erase_model(namespace: OpenNamespace, session: SessionRow) -> None:
    """Erase the name of a session's model, and record an operation so that other stores erase it too."""
    _update_and_touch(namespace, session.row, "model = ?", None)
    operations.record(namespace, "erase", "models", ids=[model_id(session.info.name)])


def clear_goal(namespace: OpenNamespace, session: SessionRow) -> None:
    """Empty a session's goal in this store only."""
    namespace.db.run("UPDATE sessions SET goal = ? WHERE n = ?", b"", session.row)


def _update_and_touch(namespace: OpenNamespace, row: int, assignments: str, *values: object) -> None:
    """Update a session's columns, and mark it as changed so that the next sync sends it."""
    namespace.db.run(f"UPDATE sessions SET {assignments} WHERE n = ?", *values, row)
    name = namespace.db.value("SELECT name FROM sessions WHERE n = ?", row)
    changes.touch(namespace, "session", name)


def _session(columns: Row) -> SessionRow:
    row, epoch, head_row, head_id, turns, tokens = columns[:6]
    name, started, active, goal, state, host, model, context_size, branch, forked_from, parent, used = columns[6:]
    head = Position(head_row, head_id, turns, tokens) if head_row else START
    info = SessionInfo(
        name=name,
        started=from_micros(started),
        last_active=from_micros(active),
        goal=decode(goal),
        state=state,
        host=host,
        model=model,
        context_size=context_size,
        branch=branch,
        forked_from=forked_from,
        parent=parent,
        used_tokens=used,
        head=head_id,
        turns=head.number,
        tokens=head.total_tokens,
    )
    return SessionRow(row, epoch, head, info)
