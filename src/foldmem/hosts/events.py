"""The event that a host sends to its hook, parsed into one shape for all hosts."""

import json
import os
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.text import checked_name
from foldmem.hosts.quirks import QUIRKS, Quirks
from foldmem.hosts.watch_list import AFTER_CALL, BEFORE_CALL
from foldmem.machine.settings import Settings
from foldmem.store.sources import Source

EventKind = Literal[
    "start",  # A session has started or been resumed.
    "prompt",  # The user has typed a prompt, and the model has not seen it yet.
    "working",  # The model is in the middle of its reply.
    "calling",  # A tool is about to run.
    "called",  # It has run.
    "delegated",  # A sub-agent has started.
    "reply",  # The model has finished its reply.
    "subagent",  # A sub-agent has finished.
    "compacting",  # The host is about to replace the conversation with a summary.
    "compacted",  # It has done so, and the model is about to go on.
    "exit",
]

# By the hosts' own names for them.
EVENT_KINDS: dict[str, EventKind] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "Stop": "reply",
    "SubagentStart": "delegated",
    "SubagentStop": "subagent",
    "PreCompact": "compacting",
    "PostCompact": "reply",
    "SessionEnd": "exit",
    "BeforeAgent": "prompt",
    "AfterAgent": "reply",
    "PreCompress": "working",  # Gemini sends it before nearly every request, whether or not it compacts.
    **dict.fromkeys(BEFORE_CALL, "calling"),
    **dict.fromkeys(AFTER_CALL, "called"),
}


class Event(NamedTuple):
    """Something that has happened in a host's session."""

    host: str
    name: str  # The host's own, which the answer must repeat.
    kind: EventKind
    session: str
    folder: str  # Where the host is working.
    transcript: str  # A path, or "" if the host named none.
    prompt: str
    agent: str  # The id of the sub-agent that it happened in, if the host says so.
    payload: Mapping[str, Any]  # All that the host sent.

    @property
    def quirks(self) -> Quirks:
        """How this host's hooks behave."""
        return QUIRKS[self.host]


def parse(host: str, data: bytes) -> Event | None:
    """Return the event in a hook's input, or None if foldmem has no use for it. Raise BadInput if there is none."""
    try:
        payload = json.loads(data.decode("utf-8-sig"))
        fields = {key: value for key, value in payload.items() if isinstance(value, str)}
        name = fields["hook_event_name"]
        session = checked_name(fields["session_id"], "session")
    except (ValueError, AttributeError, KeyError, RecursionError):
        raise BadInput("the hook's input was not an event in JSON. If this recurs, run: foldmem install") from None
    kind = _kind(name, fields)
    prompt = fields.get("prompt", "")
    if kind is None or (kind == "prompt" and not prompt and QUIRKS[host].prompts_after_calls):
        return None
    folder = fields.get("cwd") or os.getcwd()
    transcript = _transcript(host, kind, fields)
    return Event(host, name, kind, session, folder, transcript, prompt, fields.get("agent_id", ""), payload)


def source_of(event: Event, settings: Settings) -> Source:
    """Return the key under which the store tracks how much of the event's transcript has been captured."""
    part = event.session if event.quirks.shared_transcript else ""
    return Source(event.host, os.path.realpath(event.transcript), part, settings.namespace or "")


def _kind(name: str, fields: dict[str, str]) -> EventKind | None:
    kind = EVENT_KINDS.get(name)
    if kind == "start" and fields.get("agent_id"):
        return None  # A sub-agent has been compacted, and its session has not.
    if kind == "start" and fields.get("source") == "compact":
        return "compacted"
    if kind in ("prompt", "reply") and fields.get("parent_agent_id"):  # A sub-agent has these for its start and end.
        return "delegated" if kind == "prompt" else None
    if kind == "prompt" and fields.get("agent_id"):
        return None  # It is the task of a sub-agent, and not the user's prompt.
    if kind == "subagent" and not fields.get("agent_type"):
        return None  # It is the agent that wrote a compaction's summary.
    return kind


def _transcript(host: str, kind: EventKind, fields: dict[str, str]) -> str:
    key = "agent_transcript_path" if kind == "subagent" else "transcript_path"
    quirks = QUIRKS[host]
    if fields.get(key):
        return fields[key]
    if quirks.shared_transcript:
        return quirks.shared_transcript()
    if quirks.transcript_of:
        return quirks.transcript_of(fields["session_id"])
    return ""
