"""The life of a session: start, checkpoint, fork, rewind and end.

A session is a name for its latest turn, its head. These functions move heads, and never copy or delete a turn.
Call them inside a write transaction.
"""

import os
from datetime import timedelta

from foldmem.core.errors import BadInput, NotFound
from foldmem.core.ids import make_id
from foldmem.core.limits import NAME_CHARS
from foldmem.core.records import Checkpoint, SessionInfo, SessionState
from foldmem.core.text import counted, quoted
from foldmem.core.times import now
from foldmem.store import checkpoints, layouts, operations, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow
from foldmem.store.turns import START, Position

_BRANCH_DIGITS = 6
_ABANDONED_AFTER = timedelta(days=1)


def fresh_name() -> str:
    """Return a name for a new session: the date and random digits, so that two machines do not pick the same."""
    return f"{now():%Y%m%d}-{os.urandom(3).hex()}"


def branch_name(trunk: str, first_turn_id: str) -> str:
    """Return the name for a branch of the session `trunk`, from the first turn that only the branch has.

    So it keeps one name however far it goes on, and has the same on every machine.
    """
    suffix = f"@{first_turn_id[-_BRANCH_DIGITS:]}"
    return trunk[: NAME_CHARS - len(suffix)] + suffix


def start(namespace: OpenNamespace, info: SessionInfo, head: Position = START) -> SessionRow:
    """Add a session, which is empty unless it is given a `head`. Raise `BadInput` if its name is taken."""
    if sessions.find(namespace, info.name):
        raise BadInput(f"there is a session {quoted(info.name)} already. Choose another name, or: foldmem resume")
    operations.record(namespace, "start", info.name, head=head.id)
    return sessions.add(namespace, info, head)


def set_state(namespace: OpenNamespace, session: SessionRow, state: SessionState) -> None:
    """Change the session's state, and record the change for other stores."""
    if session.info.state != state:
        sessions.set_state(namespace, session.row, state)
        operations.record(namespace, "state", session.info.name, state=state, head=session.position.id)


def abandoned(namespace: OpenNamespace) -> list[SessionRow]:
    """Return the sessions that have stayed open and empty for over a day. A read transaction is enough for this."""
    return sessions.open_and_empty(namespace, now() - _ABANDONED_AFTER)


def checkpoint(namespace: OpenNamespace, session: SessionRow, reason: str) -> Checkpoint:
    """Save the session's present head, and return the checkpoint."""
    checkpoint_id = make_id("checkpoint", os.urandom(16).hex())
    saved = Checkpoint(checkpoint_id, session.info.name, session.info.head, reason, now())
    checkpoints.add(namespace, saved)
    return saved


def fork(namespace: OpenNamespace, source: SessionRow, name: str, at: str | int | None) -> SessionRow:
    """Start a session that shares the source's turns: all of them, or those up to the point `at`."""
    head = source.position if at is None else _position_of(namespace, source, at)
    info = source.info._replace(
        name=name,
        started=now(),
        last_active=now(),
        state="open",
        host=None,  # A fork is ours, whichever host ran its source.
        forked_from=source.info.name,
    )
    forked = start(namespace, info, head)
    if head == source.position:
        layouts.copy(namespace, source, forked)
    return forked


def rewind(namespace: OpenNamespace, session: SessionRow, to: str | int) -> None:
    """Move the session's head back along its path, or forward again after an earlier rewind."""
    old_head = session.position
    new_head = _position_of(namespace, session, to)
    if not (turns.is_on_path(namespace, new_head, old_head) or turns.is_on_path(namespace, old_head, new_head)):
        raise BadInput(f"{to} is not on the path of {session.info.name}. To go there: foldmem sessions fork --at {to}")
    sessions.advance(namespace, session.row, new_head, now())
    layouts.discard(namespace, session)
    operations.record(namespace, "rewind", session.info.name, head=new_head.id, was=old_head.id)


def _position_of(namespace: OpenNamespace, session: SessionRow, point: str | int) -> Position:
    """Return the turn at a point: a handle, a checkpoint's id, a turn's number, or -N for N turns back."""
    if isinstance(point, int):
        return _position_by_number(namespace, session, point)
    if not point.startswith("checkpoint_"):
        return turns.position_at(namespace, turns.rows_of_handle(namespace, point)[-1])
    for saved in checkpoints.listing(namespace):
        if saved.id == point:
            return turns.position_of(namespace, saved.turn or "") or START
    raise NotFound(f"there is no {point}. See: foldmem sessions show")


def _position_by_number(namespace: OpenNamespace, session: SessionRow, point: int) -> Position:
    length = session.position.number
    number = length + point if point < 0 else point
    if not 0 <= number <= length:
        raise BadInput(f"{session.info.name} has {counted(length, 'turn')}, so {point} is out of range.")
    if number == 0:
        return START
    rows_from_there = turns.path(namespace, session.position, number - 1)
    return turns.position_at(namespace, rows_from_there[0])
