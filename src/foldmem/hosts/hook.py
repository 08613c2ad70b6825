"""The hook that a host runs on each event. It captures new turns, and answers with what the model should be told.

It must never fail or hold up its host. It opens the store directly, and not through `Memory`, so that it starts fast.
"""

import json
import sys
from collections.abc import Callable
from contextlib import closing

from foldmem.core.errors import FoldmemError
from foldmem.core.hosts import HOSTS
from foldmem.core.limits import TURN_BYTES
from foldmem.core.text import well_formed
from foldmem.hosts import capturing
from foldmem.hosts.events import Event, parse
from foldmem.machine import fold_marks, hook_log, pause
from foldmem.machine.repository import project_at
from foldmem.machine.settings import Settings
from foldmem.machine.settings import load as load_settings
from foldmem.store.connect import connect
from foldmem.store.open_namespace import OpenNamespace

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

    unfinished = capturing.begin(event, settings)
    with closing(connect(local_store(settings), capturing.lock_seconds(event), read_only=settings.read_only)) as db:
        namespace = OpenNamespace(db, settings.namespace or project_at(event.folder), settings)
        if not settings.read_only:
            try:
                capturing.save(namespace, event, unfinished)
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

    store = local_store(settings)
    with closing(connect(store, capturing.LOCK_SECONDS)) as db:
        namespace = OpenNamespace(db, settings.namespace or project_at(event.folder), settings)
        return advise(namespace, event, store)


def _answer(event: Event, text: str) -> None:
    if not text:
        return
    answer = {"hookEventName": event.name, "additionalContext": well_formed(text)}
    output = {"hookSpecificOutput": answer} if event.quirks.nests_answers else answer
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


def local_store(settings: Settings) -> str | None:
    """Return the store's path, or None for the default. A URL is ignored, so that no prompt waits for a network."""
    if settings.url and "://" in settings.url:
        return None
    return settings.url
