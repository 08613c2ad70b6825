"""What has been folded of a host's session, and how often its model has unfolded."""

from datetime import datetime
from typing import NamedTuple

from foldmem.store import host_folds, sessions, work_calls
from foldmem.store.database import MAX_INTEGER
from foldmem.store.open_namespace import OpenNamespace


class Folded(NamedTuple):
    """The folds of one session. `turns` and `tokens` are what its latest map stands for."""

    folds: int
    last_at: datetime
    turns: int
    tokens: int
    unfolds: int


def folded_in_host(namespace: OpenNamespace, name: str) -> Folded | None:
    """Return what was folded of a session inside its host, or None if nothing was.

    Unfolds are counted among the session's own tool calls. Unfolding writes nothing, so that it works in a sandbox.
    """
    with namespace.read():
        session = sessions.get(namespace, name)
        totals = host_folds.totals(namespace, session)
        if not totals:
            return None
        calls = work_calls.calls(namespace, session_row=session.row, limit=MAX_INTEGER)
    unfolds = sum(call.tool.endswith("unfold") or "foldmem unfold" in call.command for call in calls)
    return Folded(*totals, unfolds)
