"""What a hook does around a tool call: reading the call from the host's event, and advising on it."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from foldmem.activity.calls import Activity
from foldmem.briefing import advice
from foldmem.core.turns import Message, ToolCall
from foldmem.hosts import watch_list
from foldmem.hosts.events import Event
from foldmem.machine.settings import store_path
from foldmem.store.open_namespace import OpenNamespace


def advise(namespace: OpenNamespace, event: Event, store: str | None) -> str:
    """Return the advice for the call that is about to run or has just run, if any. `store` is the store's path."""
    call = activity_of(event)
    if not call.command:
        return ""
    if not watch_list.is_current(event.folder):
        _save_watch_list(namespace, event.folder, store_path(store))
    about_command = event.kind == "calling" or not event.quirks.advises_before_calls
    listener = advice.Listener(event.host, event.session, event.agent)
    return advice.advise(namespace, listener, call, about_command=about_command)


def activity_of(event: Event) -> Activity:
    """Return the event's call, with its result if it has run."""
    payload = event.payload
    call = ToolCall(id="", name=str(payload.get("tool_name", "")), input=payload.get("tool_input"))
    return Activity(call, _result(payload) if event.kind == "called" else None)


def _result(payload: Mapping[str, Any]) -> Message:
    """Return a shell command's result as the host's transcript will have it."""
    match payload:
        case {"error": str(text)}:  # Most hosts, if the command failed.
            return Message("tool", text, is_error=True)
        case {"tool_response": {"stdout": str(output), "stderr": str(complaints)}}:  # Claude Code.
            return Message("tool", f"{output}\n{complaints}".strip())
        case {"tool_response": {"llmContent": str(text)}}:  # Gemini CLI and Qwen Code.
            inner = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
            return Message("tool", inner)
        case {"tool_result": {"text_result_for_llm": str(text)}}:  # Copilot CLI.
            return Message("tool", text)
        case {"tool_response": str(text)}:  # Codex, which gives no exit status, opencode and Pi.
            return Message("tool", text)
    return Message("tool", "")


def _save_watch_list(namespace: OpenNamespace, folder: str, store: str) -> None:
    with suppress(OSError):  # Without the list, the next call only takes longer.
        stamp = watch_list.stamp(store)
        watch_list.save(folder, store, stamp, advice.commands_to_watch(namespace))
