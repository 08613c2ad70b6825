"""Sessions: named heads in the DAG of turns."""

from datetime import datetime
from typing import NamedTuple

from foldmem.core.errors import NotFound
from foldmem.core.limits import NAME_CHARS
from foldmem.core.records import SessionInfo, SessionState
from foldmem.core.text import ERASED, checked_name, decode, encode, one_line, quoted
from foldmem.core.times import from_micros, to_micros
from foldmem.store import changes, operations
from foldmem.store.database import Row, marks
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.turns import START, Position


class SessionRow(NamedTuple):
    """A session as the store has it."""

    row: int
    epoch: int
    position: Position
    info: SessionInfo


_SELECT = (
    "SELECT s.n, s.epoch, t.n, t.id, t.number, t.total, s.name, s.started, s.active, s.goal, s.state, s.host, s.model,"
    " s.context_size, s.branch, s.forked_from, s.parent, s.used_tokens"
    " FROM sessions s LEFT JOIN turns t ON t.n = s.head WHERE s.namespace = ?"
)


def find(namespace: OpenNamespace, name: str) -> SessionRow | None:
    row = namespace.db.row(f"{_SELECT} AND s.name = ?", namespace.row, checked_name(name, "session"))
    return _head(row) if row else None


def get(namespace: OpenNamespace, name: str) -> SessionRow:
    if head := find(namespace, name):
        return head
    raise missing(namespace, name)


def missing(namespace: OpenNamespace, name: str | None) -> NotFound:
    if name is None and not latest(namespace, ended=True):
        return NotFound(f"namespace {namespace.name} has no sessions yet. Run: foldmem start GOAL")
    if name is None:
        return NotFound(f"namespace {namespace.name} has no open session. Run: foldmem start GOAL, or: foldmem resume")
    return NotFound(f"there is no session {quoted(name)} in namespace {namespace.name}. See: foldmem sessions list")


def latest(namespace: OpenNamespace, *, hosted: bool = True, ended: bool = False) -> SessionRow | None:
    """The open session last active, optionally counting ended ones or leaving out those of hosts."""
    condition = ("s.state != 'erased'" if ended else "s.state = 'open'") + ("" if hosted else " AND s.host IS NULL")
    row = namespace.db.row(
        f"{_SELECT} AND {condition} AND s.parent IS NULL ORDER BY s.active DESC, s.n DESC LIMIT 1", namespace.row
    )
    return _head(row) if row else None


def before(namespace: OpenNamespace, reader: str | None, branch: str | None) -> SessionRow | None:
    """The session with turns that was last active, other than the reader's: on this branch, if any was."""
    select = f"{_SELECT} AND s.head IS NOT NULL AND s.state != 'erased' AND s.parent IS NULL AND s.name != ?"
    reader = reader and checked_name(reader, "session")
    order = "ORDER BY coalesce(s.branch, ?) = ? DESC, s.active DESC, s.n DESC LIMIT 1"
    row = namespace.db.row(f"{select} {order}", namespace.row, reader or "", branch or "", branch or "")
    return _head(row) if row else None


def listing(namespace: OpenNamespace) -> list[SessionRow]:
    """Every session, erased ones too, the last active first."""
    return [_head(row) for row in namespace.db.rows(f"{_SELECT} ORDER BY s.active DESC, s.n DESC", namespace.row)]


def add(namespace: OpenNamespace, info: SessionInfo, place: Position = START) -> SessionRow:
    """Or overwrite the one of that name."""
    columns = "started, active, goal, state, host, model, context_size, branch, forked_from, parent, used_tokens, head"
    values = (to_micros(info.started), to_micros(info.last_active), encode(info.goal), *info[4:12], place.row or None)
    namespace.db.run(
        f"INSERT INTO sessions (namespace, name, {columns}) VALUES (?, ?, {marks(values)})"
        f" ON CONFLICT (namespace, name) DO UPDATE SET ({columns}) = ({marks(values)})",
        *(namespace.row, checked_name(info.name, "session"), *values, *values),
    )
    changes.touch(namespace, "session", info.name)
    return get(namespace, info.name)


def advance(namespace: OpenNamespace, n: int, place: Position, active: datetime) -> None:
    """Move the head forward along its own path."""
    namespace.db.run(
        "UPDATE sessions SET active = ? WHERE n = ? AND active < ?", to_micros(active), n, to_micros(active)
    )
    _change(namespace, n, "head = ?", place.row or None)


def backdate(namespace: OpenNamespace, n: int, at: datetime) -> None:
    """A session starts no later than its earliest turn, which a search by time relies on."""
    namespace.db.run("UPDATE sessions SET started = ? WHERE n = ? AND started > ?", to_micros(at), n, to_micros(at))


def describe(
    namespace: OpenNamespace,
    n: int,
    model: str | None,
    context_size: int | None,
    branch: str | None,
    used_tokens: int | None,
) -> None:
    """None leaves a value as it is."""
    columns = ", ".join(f"{name} = coalesce(?, {name})" for name in ("model", "context_size", "branch", "used_tokens"))
    model, branch = (name and one_line(name, NAME_CHARS) for name in (model, branch))
    _change(namespace, n, columns, model, context_size, branch, used_tokens)


def compacted(namespace: OpenNamespace, n: int) -> int:
    return int(namespace.db.value("SELECT compacted FROM sessions WHERE n = ?", n))


def mark_compacted(namespace: OpenNamespace, n: int, number: int) -> None:
    namespace.db.run("UPDATE sessions SET compacted = ? WHERE n = ?", number, n)


def set_state(namespace: OpenNamespace, n: int, state: SessionState) -> None:
    _change(namespace, n, "state = ?", state)


def erase_goal(namespace: OpenNamespace, head: SessionRow) -> None:
    _change(namespace, head.row, "goal = ?", encode(ERASED))
    operations.record(namespace, "erase", "goals", ids=[head.info.name])


def clear_goal(namespace: OpenNamespace, head: SessionRow) -> None:
    namespace.db.run("UPDATE sessions SET goal = ? WHERE n = ?", b"", head.row)


def _change(namespace: OpenNamespace, n: int, columns: str, *values: object) -> None:
    namespace.db.run(f"UPDATE sessions SET {columns} WHERE n = ?", *values, n)
    changes.touch(namespace, "session", namespace.db.value("SELECT name FROM sessions WHERE n = ?", n))


def _head(row: Row) -> SessionRow:
    place = Position(*row[2:6]) if row[2] else START
    name, started, active, goal, *details = row[6:]
    known = (name, from_micros(started), from_micros(active), decode(goal), *details)
    return SessionRow(row[0], row[1], place, SessionInfo._make((*known, place.id or None, place.number, place.total)))
