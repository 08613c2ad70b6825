"""The hook that a host runs on each event. It captures new turns, and answers with what the model should be told.

It must never fail or hold up its host. It opens the store directly, and not through `Memory`, so that it starts fast.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import closing

from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.hosts import HOSTS
from foldmem.core.limits import TURN_BYTES
from foldmem.core.text import well_formed
from foldmem.hosts.events import Event, parse, source_of
from foldmem.machine import fold_marks, hook_log, pause
from foldmem.machine.repository import project_at
from foldmem.machine.settings import Settings
from foldmem.machine.settings import load as load_settings
from foldmem.store import sources
from foldmem.store.connect import connect
from foldmem.store.open_namespace import OpenNamespace

LOCK_SECONDS = 0.4
CAPTURE_SECONDS = 1.0  # The next hook captures whatever is left.
COMPACTION_CAPTURE_SECONDS = 5.0  # Longer, because the recovery can only cover what has been captured.

SUBAGENT_NOTICE = (
    "You are a sub-agent. Use foldmem to look things up, but write no notes and no summaries of notes. "
    "Put what is worth keeping in your report."
)


def _read_stdin() -> bytes:
    return sys.stdin.buffer.read(TURN_BYTES)


def run(arguments: list[str], read: Callable[[], bytes] = _read_stdin) -> int:
    """Handle the event that `read` gives, and always return 0. The first argument names the host."""
    host = arguments[0] if arguments else ""
    try:
        if host not in HOSTS:
            print(f"foldmem: name the host, one of: {', '.join(HOSTS)}.", file=sys.stderr)
            return 0
        event = parse(host, read())
        if event:
            _answer(event, _handle(event))
    except BaseException as error:  # Whatever happens, the host must not hear of it. `doctor` tells the user.
        message = str(error) if isinstance(error, FoldmemError) else repr(error)
        hook_log.record(host, "error", message)
    return 0


def _handle(event: Event) -> str:
    """Capture what is new, and return the text to inject, if any."""
    settings = _settings_unless_off(event.folder)
    if event.kind in ("calling", "called"):
        return _advice(event, settings) if settings and settings.advice else ""
    if event.kind == "delegated":
        return SUBAGENT_NOTICE if settings else ""
    if settings is None:
        pause.switch_off(event.session)
        return ""
    pause.switch_on(event.session, at_prompt=event.kind == "prompt")
    # A fold has given the model its map already. The mark is dropped if the host compacts after all.
    was_folded = event.kind in ("compacting", "compacted") and fold_marks.take(event.session)

    with closing(connect(_local_store(settings), LOCK_SECONDS, read_only=settings.read_only)) as db:
        namespace = OpenNamespace(db, settings.namespace or project_at(event.folder), settings)
        if not settings.read_only:
            try:
                _save(namespace, event)
            except FoldmemError as error:  # A store that cannot be written can still brief.
                hook_log.record(event.host, "error", str(error))
        if was_folded or event.kind not in ("start", "prompt", "compacted"):
            return ""
        from foldmem.hosts.inject import inject

        return inject(namespace, event)


def _advice(event: Event, settings: Settings) -> str:
    if settings.read_only:  # Advice that cannot be recorded as given would be repeated on every call.
        return ""
    from foldmem.hosts.tool_calls import advise

    store = _local_store(settings)
    with closing(connect(store, LOCK_SECONDS)) as db:
        namespace = OpenNamespace(db, settings.namespace or project_at(event.folder), settings)
        return advise(namespace, event, store)


def _answer(event: Event, text: str) -> None:
    if not text:
        return
    output = {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": well_formed(text)}}
    sys.stdout.buffer.write(json.dumps(output, ensure_ascii=False).encode() + b"\n")
    sys.stdout.buffer.flush()


def _settings_unless_off(folder: str) -> Settings | None:
    """Return the settings, or None if foldmem is off here. A pause holds even if the settings cannot be read."""
    if pause.is_disabled() or pause.paused_since():
        return None
    settings = load_settings()
    if pause.is_excluded(folder, settings.exclude):
        return None
    return settings


def _local_store(settings: Settings) -> str | None:
    """Return the store's path, or None for the default. A URL is ignored, so that no prompt waits for a network."""
    if settings.url and "://" in settings.url:
        return None
    return settings.url


def _save(namespace: OpenNamespace, event: Event) -> None:
    """Note a prompt, so that other commands can tell which session is live, and capture new turns if that is due."""
    if event.kind == "prompt" and event.transcript:
        source = source_of(event, namespace.settings)
        with namespace.write():
            sources.mark_prompted(namespace, source, event.session)
    if _is_capture_due(event):
        _capture(namespace, event)


def _is_capture_due(event: Event) -> bool:
    if event.kind == "start":
        return False
    if event.kind == "prompt" and event.quirks.reports_compactions:
        return False
    if event.kind in ("prompt", "exit"):
        return os.path.exists(event.transcript)  # A session in which nothing has been said has no file.
    return True


def _capture(namespace: OpenNamespace, event: Event) -> None:
    """Store the new turns of the event's transcript and of its sub-agents. After a reply, learn from them."""
    if not event.transcript:
        raise BadInput(f"{event.name} named no transcript, so nothing was captured. Does the host keep its history?")
    from foldmem.transfer.host_capture import Capture

    seconds = COMPACTION_CAPTURE_SECONDS if event.kind in ("compacting", "compacted") else CAPTURE_SECONDS
    deadline = time.monotonic() + seconds
    ended = event.kind in ("exit", "subagent") and event.quirks.reports_session_end
    source = source_of(event, namespace.settings)
    capture = Capture(namespace)
    capture.store(source, ended=ended, folder=event.folder, deadline=deadline)
    for path in _subagent_transcripts(event):
        capture.store(source._replace(path=path), ended=ended, folder=event.folder, deadline=deadline)
    if capture.new_turns:
        skipped = "".join(f"; skipped {what}: {count}" for what, count in capture.skipped.items())
        hook_log.record(event.host, "capture", f"session {event.session}{skipped}")
    if event.kind != "reply":
        return

    from foldmem.skills.learn import learn
    from foldmem.worklog.update import catch_up

    if capture.new_turns:
        learn(namespace, capture.branches.get(event.session, event.session), after_run=True)
    catch_up(namespace, deadline)  # So a store of an older format gains its index, a little after each reply.


def _subagent_transcripts(event: Event) -> list[str]:
    """Return the paths of the session's sub-agents' transcripts, for a host that sends no events for them."""
    if not event.quirks.has_subagent_folder:
        return []
    folder = os.path.join(os.path.dirname(os.path.realpath(event.transcript)), event.session)
    if not os.path.isdir(folder):
        return []
    return [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name.endswith((".json", ".jsonl"))]
