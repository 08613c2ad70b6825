"""The hook: capture what the host has written, and answer with what its model should know. It never fails."""

import _thread
import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Literal, NamedTuple

from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.hosts import HOSTS
from foldmem.core.limits import TURN_BYTES
from foldmem.core.text import checked_name, well_formed
from foldmem.machine import hook_log, pause, settings
from foldmem.machine.repository import project_at
from foldmem.store import sources
from foldmem.store.connect import connect
from foldmem.store.open_namespace import OpenNamespace

Moment = Literal["start", "prompt", "reply", "subagent", "compacting", "compacted", "exit"]

INPUT_SECONDS = 1.5
LOCK_SECONDS = 0.4
CAPTURE_SECONDS = {"compacting": 5.0, "compacted": 5.0}  # Otherwise 1, and the next hook catches up.
MOMENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "Stop": "reply",
    "SubagentStop": "subagent",
    "PreCompact": "compacting",
    "PostCompact": "reply",
    "SessionEnd": "exit",
    "BeforeAgent": "prompt",
    "AfterAgent": "reply",
    "PreCompress": "reply",
}


class Event(NamedTuple):
    host: str
    name: str
    moment: Moment
    session: str
    folder: str
    transcript: str
    prompt: str


def run(words: list[str], read: Callable[[], bytes] = lambda: sys.stdin.buffer.read(TURN_BYTES)) -> int:
    """`words` are the host, and perhaps `--home` and a folder."""
    host = words[0] if words else ""
    if words[1:2] == ["--home"] and words[2:]:
        os.environ.setdefault("FOLDMEM_HOME", words[2])
    try:
        if host not in HOSTS:
            print(f"foldmem: name the host, one of: {', '.join(HOSTS)}.", file=sys.stderr)
        elif (event := parse(host, read())) and (text := handle(event)):
            output = {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": well_formed(text)}}
            sys.stdout.buffer.write(json.dumps(output, ensure_ascii=False).encode() + b"\n")
            sys.stdout.buffer.flush()
    except BaseException as error:  # Whatever happens, the host must not hear of it. `doctor` tells the user.
        hook_log.record(host, "error", str(error) if isinstance(error, FoldmemError) else repr(error))
    return 0


def read_in_time() -> bytes:
    """What comes on standard input before a deadline. It may leave a thread reading, so the process must end soon."""
    data, reading = bytearray(), _thread.allocate_lock()  # `threading` takes a millisecond to import.

    def read() -> None:
        with suppress(OSError):
            while len(data) < TURN_BYTES and (piece := os.read(0, 1 << 16)):
                data.extend(piece)
        reading.release()

    reading.acquire()
    _thread.start_new_thread(read, ())
    if not reading.acquire(timeout=INPUT_SECONDS) and not data:
        raise BadInput(f"the hook was given no input in {INPUT_SECONDS} seconds. If this recurs, run: foldmem install")
    return bytes(data)


def parse(host: str, data: bytes) -> Event | None:
    """None for an event that we have no use for."""
    try:
        fields = {key: value for key, value in json.loads(data.decode("utf-8-sig")).items() if isinstance(value, str)}
        name, session = fields["hook_event_name"], checked_name(fields["session_id"], "session")
    except (ValueError, AttributeError, KeyError, RecursionError):
        raise BadInput("the hook's input was not an event in JSON. If this recurs, run: foldmem install") from None
    moment = "compacted" if (name, fields.get("source")) == ("SessionStart", "compact") else MOMENTS.get(name)
    transcript = fields.get("agent_transcript_path" if moment == "subagent" else "transcript_path", "")
    if (
        not moment
        or (moment == "prompt" and fields.get("agent_id"))
        or (moment == "subagent" and not fields.get("agent_type"))
    ):
        return None  # The last two are a sub-agent's task, and the summariser of a compaction.
    if host == "opencode" and not transcript:
        transcript = settings.opencode_database()
    return Event(host, name, moment, session, fields.get("cwd") or os.getcwd(), transcript, fields.get("prompt", ""))


def handle(event: Event) -> str:
    is_off = pause.is_disabled() or pause.paused_since()
    if is_off or pause.is_excluded(event.folder, (chosen := settings.load()).exclude):
        pause.switch_off(event.session)
        return ""
    pause.switch_on(event.session, at_prompt=event.moment == "prompt")
    local = None if "://" in (chosen.url or "") else chosen.url  # A prompt never waits for a network.
    with closing(connect(local, LOCK_SECONDS)) as db:
        db.read_only = chosen.read_only
        namespace = OpenNamespace(db, chosen.namespace or project_at(event.folder), chosen)
        try:
            if not chosen.read_only:
                _capture(namespace, event)
        except FoldmemError as error:  # A store that cannot be written can still brief.
            hook_log.record(event.host, "error", str(error))
        if event.moment not in ("start", "prompt", "compacted"):
            return ""
        from foldmem.hosts.inject import inject

        return inject(namespace, event)


def source_of(event: Event, chosen: settings.Settings) -> sources.Source:
    part = event.session if event.host == "opencode" else ""
    return sources.Source(event.host, os.path.realpath(event.transcript), part, chosen.namespace or "")


def _capture(namespace: OpenNamespace, event: Event) -> None:
    # Only Gemini has no event after a compaction, so only its transcript need be read before a prompt.
    is_early = event.moment == "start" or (event.moment == "prompt" and event.host != "gemini")
    source = source_of(event, namespace.settings)
    if event.moment == "prompt" and event.transcript:
        with namespace.write():
            sources.mark_prompted(namespace, source, event.session)
    if is_early or (event.moment in ("prompt", "exit") and not os.path.exists(event.transcript)):
        return  # A session in which nothing has been said has no file.
    if not event.transcript:
        raise BadInput(f"{event.name} named no transcript, so nothing was captured. Does the host keep its history?")
    from foldmem.transfer.host_capture import Capture

    deadline = time.monotonic() + CAPTURE_SECONDS.get(event.moment, 1.0)
    ended = event.moment in ("exit", "subagent") and event.host != "opencode"
    (capture := Capture(namespace)).take(source, ended=ended, folder=event.folder, deadline=deadline)
    for path in _gemini_agents(event):
        capture.take(source._replace(path=path), ended=ended, folder=event.folder, deadline=deadline)
    if capture.turns:
        passed = "".join(f"; skipped {what}: {count}" for what, count in capture.passed.items())
        hook_log.record(event.host, "capture", f"session {event.session}{passed}")
    if capture.turns and event.moment == "reply" and event.name != "PreCompress":
        from foldmem.skills.learn import learn

        learn(namespace, capture.branches.get(event.session, event.session), after_run=True)


def _gemini_agents(event: Event) -> list[str]:
    """Gemini has no event for a sub-agent. Their chats lie in a folder named for the session."""
    folder = os.path.join(os.path.dirname(os.path.realpath(event.transcript)), event.session)
    names = os.listdir(folder) if event.host == "gemini" and os.path.isdir(folder) else []
    return [os.path.join(folder, name) for name in sorted(names) if name.endswith((".json", ".jsonl"))]
