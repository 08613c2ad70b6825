"""Handing a session's unfinished work to the next session that starts in another host."""

from collections.abc import Collection
from datetime import timedelta

from foldmem.briefing.part import Part, empty_part
from foldmem.core.times import now
from foldmem.store import handoffs, sessions
from foldmem.store.handoffs import Handoff
from foldmem.store.open_namespace import OpenNamespace

EXPIRES_AFTER = timedelta(days=1)


def hand_over(namespace: OpenNamespace, session: str) -> None:
    """Leave a session for the next one that starts in another host.

    Only its name is stored. The text is written on delivery, so that it omits what is muted in the meantime.
    """
    with namespace.write():
        host = sessions.get(namespace, session).info.host or ""
        handoffs.save(namespace, Handoff(session, host, now()))


def handoff_part(namespace: OpenNamespace, host: str, max_bytes: int, muted: Collection[str]) -> Part:
    """Return a recap of the session that waits to be taken up in this host, or an empty part if none does."""
    with namespace.read():
        handoff = handoffs.waiting(namespace)
    if handoff is None or handoff.host == host or now() - handoff.at > EXPIRES_AFTER:
        return empty_part()
    from foldmem.briefing.recap import recap  # Most sessions start with no handoff, and need not load it.

    part = recap(namespace, handoff.session, max_bytes, muted, with_last_turn=True)
    if not part.text:
        return part
    introduction = f"The user has handed you unfinished work from {handoff.host or 'another session'}."
    return Part(f"{introduction}\n{part.text}", part.reasons)
