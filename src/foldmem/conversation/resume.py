"""Opening a session again, and saying where it stood."""

from foldmem.conversation.lifecycle import set_state
from foldmem.core.reports import Resumed
from foldmem.core.times import now
from foldmem.facts.entries import work_at
from foldmem.store import checkpoints, pins, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow

RECENT_TURNS = 8


def resume(namespace: OpenNamespace, head: SessionRow) -> Resumed:
    set_state(namespace, head, "open")
    sessions.advance(namespace, head.row, head.position, now())
    rows = turns.path(namespace, head.position, head.position.number - RECENT_TURNS)
    request = turns.latest_request(namespace, head.position)
    recent = turns.load(namespace, [request, *rows] if request and request not in rows else rows)
    last = next(reversed(checkpoints.listing(namespace, head.info.name)), None)
    work = work_at(namespace, head.info.name, now())
    return Resumed(sessions.get(namespace, head.info.name).info, last, pins.active(namespace), recent, work)
