"""Storing a history's turns before any of them is folded.

They come from the host's own transcript if there is one. Hooks and imports read the same, so nothing is stored twice.
"""

import os
from typing import NamedTuple

from foldmem.conversation import host_branches, lifecycle
from foldmem.conversation.append import NewTurn, append
from foldmem.core.hosts import HOSTS
from foldmem.core.records import SessionInfo
from foldmem.core.times import now
from foldmem.folding.history import PROXY, Caller, History
from foldmem.machine import pause
from foldmem.readers.registry import agent_reader
from foldmem.store import sessions, sources, turns
from foldmem.store.database import batched
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow
from foldmem.store.sources import Source
from foldmem.store.turns import Position
from foldmem.transfer.host_capture import Capture

TURNS_PER_WRITE = 200  # Hooks wait only briefly for the lock.


class Stored(NamedTuple):
    """Where a history's turns are in the log."""

    namespace: OpenNamespace
    session: SessionRow
    last: Position


def store(namespace: OpenNamespace, caller: Caller, history: History) -> Stored | None:
    """Store what is new in a history, and return where it is. Return None if it is not to be stored."""
    source = _transcript(namespace, caller)
    if source:
        return _store_transcript(namespace, caller, source)
    if history.as_turns and not pause.is_excluded(caller.folder, namespace.settings.exclude):
        return _store_turns(namespace, caller, history.as_turns())
    return None


def reported_context_size(namespace: OpenNamespace, caller: Caller) -> int | None:
    """Return the size of the model's context as the host's transcript gives it, if it does."""
    source = _transcript(namespace, caller)
    stored = _store_transcript(namespace, caller, source) if source else None
    return stored.session.info.context_size if stored else None


def _transcript(namespace: OpenNamespace, caller: Caller) -> Source | None:
    """Return the caller's transcript. A file of one session has the session's id at the end of its name."""
    if caller.host not in HOSTS or not caller.session:
        return None
    reader = agent_reader(caller.host)
    if caller.transcript:
        return Capture(namespace).source(caller.host, caller.transcript, caller.session if reader.list_sessions else "")
    own_id = caller.session.rpartition("/")[2]  # A sub-agent's session is named after its parent's.
    for path in reader.history() if reader.history else ():
        if reader.list_sessions and caller.session in (reader.list_sessions(path) or ()):
            return Capture(namespace).source(caller.host, path, caller.session)
        if f"-{os.path.basename(path)}".endswith(f"-{own_id}.jsonl"):
            return Capture(namespace).source(caller.host, path)
    return None


def _store_transcript(namespace: OpenNamespace, caller: Caller, source: Source) -> Stored | None:
    Capture(namespace).store(source, ended=False, folder=caller.folder)
    with namespace.read():
        stored_in = sources.read_position(namespace.db, source).namespace
    if not stored_in:
        return None
    if not source.requested_namespace:
        namespace = namespace.other(stored_in)
    with namespace.read():
        session = host_branches.current_branch(namespace, source, caller.session)
    return Stored(namespace, session, session.position) if session else None


def _store_turns(namespace: OpenNamespace, caller: Caller, new_turns: list[NewTurn]) -> Stored | None:
    """Store the turns of a request. Their ids follow from the history, so a request that repeats them adds none."""
    if not new_turns or _is_switched_off(caller):
        return None
    ids = [new.id or "" for new in new_turns]
    with namespace.write():
        known = turns.known_ids(namespace, ids)
        shared = next((count for count, turn_id in enumerate(ids) if turn_id not in known), len(ids))
        last = turns.position_of(namespace, ids[shared - 1]) if shared else None
        session = _session_for(namespace, caller, last or turns.START, ids[shared:])
    for batch in batched(new_turns[shared:], TURNS_PER_WRITE):
        append(namespace, session.info.name, batch)
    with namespace.read():
        session = sessions.get(namespace, session.info.name)
        return Stored(namespace, session, turns.position_of(namespace, ids[-1]) or session.position)


def _session_for(namespace: OpenNamespace, caller: Caller, last: Position, new_ids: list[str]) -> SessionRow:
    """Return the session that goes on from the turn `last` with these. After a rewind, that is a new branch."""
    source = ""
    if last != turns.START:
        source = turns.load(namespace, [last.row])[0].session
        session = sessions.get(namespace, source)
        is_callers = source.startswith(caller.session or PROXY)
        if not new_ids or (is_callers and session.position == last):
            return session
    name = caller.session or f"{PROXY}-{new_ids[0].removeprefix('turn_')}"
    named = sessions.find(namespace, name)
    if named and named.position != last:
        name = lifecycle.branch_name(name, new_ids[0])
    info = SessionInfo(name, now(), now(), host=caller.host, forked_from=source or None)
    return sessions.find(namespace, name) or lifecycle.start(namespace, info, last)


def _is_switched_off(caller: Caller) -> bool:
    """Return whether a hook ever found foldmem off in this session. A request does not say which turns that was."""
    return len(pause.uncaptured_ranges([caller.session])) > len(pause.uncaptured_ranges([]))
