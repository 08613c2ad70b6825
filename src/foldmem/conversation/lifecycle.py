"""The life of a session: start, checkpoint, fork, rewind and end. Heads move; no turn is copied or lost."""

import os

from foldmem.core.errors import BadInput, NotFound
from foldmem.core.ids import make_id
from foldmem.core.limits import NAME_CHARS
from foldmem.core.records import Checkpoint, SessionInfo, SessionState
from foldmem.core.text import counted, quoted
from foldmem.core.times import now
from foldmem.store import checkpoints, layouts, operations, sessions, turns
from foldmem.store.open_namespace import Scope
from foldmem.store.sessions import Head
from foldmem.store.turns import START, Place


def fresh_name() -> str:
    """Random, so that two machines do not start the same session."""
    return f"{now():%Y%m%d}-{os.urandom(3).hex()}"


def branch_name(trunk: str, first: str) -> str:
    """After the first turn that is its own, so it stays one branch however far it goes on, and on every machine."""
    return f"{trunk[: NAME_CHARS - 7]}@{first[-6:]}"


def start(scope: Scope, info: SessionInfo, place: Place = START) -> Head:
    if sessions.find(scope, info.name):
        raise BadInput(f"there is a session {quoted(info.name)} already. Choose another name, or: foldmem resume")
    operations.record(scope, "start", info.name, head=place.id)
    return sessions.add(scope, info, place)


def set_state(scope: Scope, head: Head, state: SessionState) -> None:
    if head.info.state != state:
        sessions.set_state(scope, head.n, state)
        operations.record(scope, "state", head.info.name, state=state, head=head.place.id)


def checkpoint(scope: Scope, head: Head, reason: str) -> Checkpoint:
    saved = Checkpoint(make_id("checkpoint", os.urandom(16).hex()), head.info.name, head.info.head, reason, now())
    checkpoints.add(scope, saved)
    return saved


def fork(scope: Scope, head: Head, name: str, at: str | int | None) -> Head:
    place = head.place if at is None else _place_of(scope, head, at)
    # A fork is ours, whichever host ran its source.
    info = head.info._replace(name=name, started=now(), last_active=now(), state="open", host=None)
    forked = start(scope, info._replace(forked_from=head.info.name), place)
    if place == head.place:
        layouts.copy(scope, head, forked)
    return forked


def rewind(scope: Scope, head: Head, to: str | int) -> None:
    place = _place_of(scope, head, to)
    if not (turns.leads_to(scope, place, head.place) or turns.leads_to(scope, head.place, place)):
        raise BadInput(f"{to} is not on the path of {head.info.name}. To go there: foldmem sessions fork --at {to}")
    sessions.advance(scope, head.n, place, now())
    layouts.discard(scope, head)
    operations.record(scope, "rewind", head.info.name, head=place.id, was=head.place.id)


def _place_of(scope: Scope, head: Head, point: str | int) -> Place:
    """A handle, a checkpoint, the number of a turn, or if negative a number of turns back."""
    if isinstance(point, int):
        number = head.place.number + point if point < 0 else point
        if not 0 <= number <= head.place.number:
            raise BadInput(f"{head.info.name} has {counted(head.place.number, 'turn')}, so {point} is out of range.")
        return turns.place_at(scope, turns.path(scope, head.place, number - 1)[0]) if number else START
    if not point.startswith("checkpoint_"):
        return turns.place_at(scope, turns.span(scope, point)[-1])
    for saved in checkpoints.listing(scope):
        if saved.id == point:
            return turns.place(scope, saved.turn or "") or START
    raise NotFound(f"there is no {point}. See: foldmem sessions show")
