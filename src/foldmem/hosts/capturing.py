"""What a hook captures: its own transcript, those of its sub-agents, and then what earlier hooks left unfinished."""

import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from foldmem.core.errors import BadInput
from foldmem.hosts.events import Event, source_of
from foldmem.machine import hook_log
from foldmem.machine.repository import project_at
from foldmem.machine.settings import Settings
from foldmem.store import sources
from foldmem.store.open_namespace import OpenNamespace
from foldmem.transfer import host_backlog
from foldmem.transfer.host_backlog import Entry

if TYPE_CHECKING:
    from foldmem.transfer.host_capture import Capture

LOCK_SECONDS = 0.4
SUBAGENT_LOCK_SECONDS = 2.0  # Sub-agents often end together, and no person is waiting at a prompt.
CAPTURE_SECONDS = 1.0  # The next hook captures whatever is left.
COMPACTION_CAPTURE_SECONDS = 5.0  # Longer, because the recovery can only cover what has been captured.
IDLE_SECONDS = 3_600  # A prompt that has had no further event for this long will have none.

_BEFORE_THE_REPLY = ("prompt", "working", "compacting", "compacted")
_CATCHING_UP = ("start", "reply", "exit")  # The kinds of event that have time for other hooks' work.


def lock_seconds(event: Event) -> float:
    """Return how long the hook may wait for the store's lock."""
    return SUBAGENT_LOCK_SECONDS if event.kind == "subagent" else LOCK_SECONDS


def begin(event: Event, settings: Settings) -> Entry | None:
    """Record that the hook has run, and list its transcript as unfinished. Call this before opening the store."""
    hook_log.record(event.host, "run", event.name)
    if settings.read_only or not event.transcript or not (event.kind == "prompt" or _is_capture_due(event)):
        return None
    ended = event.kind in ("exit", "subagent") and event.quirks.reports_session_end
    return host_backlog.add(
        Entry(source_of(event, settings), event.session, event.folder, ended, _is_capture_due(event))
    )


def save(namespace: OpenNamespace, event: Event, entry: Entry | None) -> None:
    """Note a prompt, so that other commands can tell which session is live, and capture new turns if that is due.

    `entry` is what `begin` returned.
    """
    seconds = COMPACTION_CAPTURE_SECONDS if event.kind in ("compacting", "compacted") else CAPTURE_SECONDS
    deadline = time.monotonic() + seconds
    if event.kind == "prompt" and entry:
        with namespace.write():
            sources.mark_prompted(namespace, entry.source, event.session)
    try:
        if _is_capture_due(event):
            _capture(namespace, event, entry, deadline)
    except BadInput as error:
        hook_log.record(event.host, "error", str(error))
        if entry:
            host_backlog.remove(entry)  # Trying again would not help.
    if event.kind in _CATCHING_UP:
        _catch_up(namespace, event, entry, deadline)
    if event.kind == "reply":
        from foldmem.worklog import update

        update.catch_up(namespace, deadline)  # So a store of an older format gains its index, a little at a time.


def _is_capture_due(event: Event) -> bool:
    if event.kind == "start":
        return False
    if event.kind == "prompt" and event.quirks.reports_compactions:
        return False
    if event.kind in ("prompt", "exit") or not event.quirks.writes_before_events:
        return os.path.exists(event.transcript)  # A session in which nothing has been said has no file.
    return True


def _capture(namespace: OpenNamespace, event: Event, entry: Entry | None, deadline: float) -> None:
    """Store the new turns of the event's transcript and of its sub-agents. After a reply, learn from them."""
    if not entry:
        raise BadInput(f"{event.name} named no transcript, so nothing was captured. Does the host keep its history?")
    from foldmem.transfer.host_capture import Capture

    capture = Capture(namespace)
    is_reply_to_come = event.kind in _BEFORE_THE_REPLY or not event.quirks.writes_before_events
    if _finish(capture, entry, deadline) and is_reply_to_come:
        host_backlog.add(entry._replace(is_due=False))
    if capture.new_turns:
        skipped = "".join(f"; skipped {what}: {count}" for what, count in capture.skipped.items())
        hook_log.record(event.host, "capture", f"session {event.session}{skipped}")
    if capture.new_turns and event.kind == "reply":
        from foldmem.skills.learn import learn

        learn(namespace, capture.branches.get(event.session, event.session), after_run=True)


def _catch_up(namespace: OpenNamespace, event: Event, own: Entry | None, deadline: float) -> None:
    """Capture what other hooks left, until the deadline.

    A prompt whose hook after the reply has not come may have been cut short, as by closing the terminal. Its transcript
    is captured when a session starts, so that the brief has it, and stays listed until it is idle.
    """
    for entry in host_backlog.listing():
        is_idle = time.time() - entry.at > IDLE_SECONDS
        is_wanted = entry.is_due or is_idle or event.kind == "start"
        if not is_wanted or entry == own or time.monotonic() > deadline:
            continue
        if not (entry.is_due or is_idle or _has_grown(namespace, entry)):
            continue
        from foldmem.transfer.host_capture import Capture

        capture = Capture(namespace.other(entry.source.requested_namespace or project_at(entry.folder)))
        renewed = host_backlog.add(entry)  # That puts it last, so one that is never finished holds up no other.
        try:
            is_finished = _finish(capture, renewed, deadline)
        except BadInput as error:
            is_finished = True
            host_backlog.remove(renewed)
            if entry.is_due:
                hook_log.record(entry.source.host, "error", str(error))
        if is_finished and not (entry.is_due or is_idle):
            host_backlog.put(entry)
        if capture.new_turns:
            hook_log.record(entry.source.host, "capture", f"session {entry.session}, caught up")


def _has_grown(namespace: OpenNamespace, entry: Entry) -> bool:
    """Return whether a transcript may have more than was read. A database can change and keep its size."""
    if not os.path.exists(entry.source.path):
        return False
    with namespace.db.read():
        size_when_read = sources.read_position(namespace.db, entry.source).coverage.size
    is_database = bool(entry.source.part)
    return is_database or os.path.getsize(entry.source.path) != size_when_read


def _finish(capture: "Capture", entry: Entry, deadline: float) -> bool:
    """Capture an entry's transcript and its sub-agents'. If there was time for all, strike it off and return True."""
    if not capture.store(entry.source, ended=entry.ended, folder=entry.folder, deadline=deadline):
        return False
    for source in capture.grown_subagents(entry.source, entry.session):
        turns_before = capture.new_turns
        with suppress(BadInput):  # An import reports it.
            if not capture.store(source, ended=entry.ended, folder=entry.folder, deadline=deadline):
                return False
        if capture.new_turns > turns_before and time.monotonic() > deadline:
            return False
    host_backlog.remove(entry)
    return True
