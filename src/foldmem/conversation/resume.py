"""Opening a session again, and reporting where it stood. It loads the facts package, so hooks do not import it."""

from foldmem.conversation.lifecycle import set_state
from foldmem.core.reports import Resumed
from foldmem.core.times import now
from foldmem.facts.entries import work_at
from foldmem.store import checkpoints, pins, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow

RECENT_TURNS = 8


def resume(namespace: OpenNamespace, session: SessionRow) -> Resumed:
    """Make the session open and the last active one, and return its recent turns, pins and open work."""
    name = session.info.name
    set_state(namespace, session, "open")
    sessions.advance(namespace, session.row, session.position, now())

    rows = turns.path(namespace, session.position, session.position.number - RECENT_TURNS)
    request = turns.latest_request(namespace, session.position)
    if request and request not in rows:
        rows = [request, *rows]
    saved = checkpoints.listing(namespace, name)
    return Resumed(
        sessions.get(namespace, name).info,
        saved[-1] if saved else None,
        pins.shown(namespace),
        turns.load(namespace, rows),
        work_at(namespace, name, now()),
    )
