"""The life of a session: start, checkpoint, fork, rewind and end. Heads move; no turn is copied or lost."""

import os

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


def fresh_name() -> str:
    """Random, so that two machines do not start the same session."""
    return f"{now():%Y%m%d}-{os.urandom(3).hex()}"


def branch_name(trunk: str, first: str) -> str:
    """After the first turn that is its own, so it stays one branch however far it goes on, and on every machine."""
    return f"{trunk[: NAME_CHARS - 7]}@{first[-6:]}"


def start(namespace: OpenNamespace, info: SessionInfo, place: Position = START) -> SessionRow:
    if sessions.find(namespace, info.name):
        raise BadInput(f"there is a session {quoted(info.name)} already. Choose another name, or: foldmem resume")
    operations.record(namespace, "start", info.name, head=place.id)
    return sessions.add(namespace, info, place)


def set_state(namespace: OpenNamespace, head: SessionRow, state: SessionState) -> None:
    if head.info.state != state:
        sessions.set_state(namespace, head.row, state)
        operations.record(namespace, "state", head.info.name, state=state, head=head.position.id)


def checkpoint(namespace: OpenNamespace, head: SessionRow, reason: str) -> Checkpoint:
    saved = Checkpoint(make_id("checkpoint", os.urandom(16).hex()), head.info.name, head.info.head, reason, now())
    checkpoints.add(namespace, saved)
    return saved


def fork(namespace: OpenNamespace, head: SessionRow, name: str, at: str | int | None) -> SessionRow:
    place = head.position if at is None else _place_of(namespace, head, at)
    # A fork is ours, whichever host ran its source.
    info = head.info._replace(name=name, started=now(), last_active=now(), state="open", host=None)
    forked = start(namespace, info._replace(forked_from=head.info.name), place)
    if place == head.position:
        layouts.copy(namespace, head, forked)
    return forked


def rewind(namespace: OpenNamespace, head: SessionRow, to: str | int) -> None:
    place = _place_of(namespace, head, to)
    if not (turns.leads_to(namespace, place, head.position) or turns.leads_to(namespace, head.position, place)):
        raise BadInput(f"{to} is not on the path of {head.info.name}. To go there: foldmem sessions fork --at {to}")
    sessions.advance(namespace, head.row, place, now())
    layouts.discard(namespace, head)
    operations.record(namespace, "rewind", head.info.name, head=place.id, was=head.position.id)


def _place_of(namespace: OpenNamespace, head: SessionRow, point: str | int) -> Position:
    """A handle, a checkpoint, the number of a turn, or if negative a number of turns back."""
    if isinstance(point, int):
        number = head.position.number + point if point < 0 else point
        if not 0 <= number <= head.position.number:
            raise BadInput(f"{head.info.name} has {counted(head.position.number, 'turn')}, so {point} is out of range.")
        return turns.place_at(namespace, turns.path(namespace, head.position, number - 1)[0]) if number else START
    if not point.startswith("checkpoint_"):
        return turns.place_at(namespace, turns.span(namespace, point)[-1])
    for saved in checkpoints.listing(namespace):
        if saved.id == point:
            return turns.place(namespace, saved.turn or "") or START
    raise NotFound(f"there is no {point}. See: foldmem sessions show")
