"""Opening a session again, and saying where it stood."""

from foldmem.conversation.lifecycle import set_state
from foldmem.core.reports import Resumed
from foldmem.core.times import now
from foldmem.facts.entries import work_at
from foldmem.store import checkpoints, pins, sessions, turns
from foldmem.store.open_namespace import Scope
from foldmem.store.sessions import Head

RECENT_TURNS = 8


def resume(scope: Scope, head: Head) -> Resumed:
    set_state(scope, head, "open")
    sessions.advance(scope, head.n, head.place, now())
    rows = turns.path(scope, head.place, head.place.number - RECENT_TURNS)
    request = turns.latest_request(scope, head.place)
    recent = turns.load(scope, [request, *rows] if request and request not in rows else rows)
    last = next(reversed(checkpoints.listing(scope, head.info.name)), None)
    work = work_at(scope, head.info.name, now())
    return Resumed(sessions.get(scope, head.info.name).info, last, pins.active(scope), recent, work)
