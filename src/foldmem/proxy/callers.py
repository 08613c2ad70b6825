"""Telling from a request which host sent it, for which session, and how its model can unfold."""

import os
import re
from collections.abc import Iterator, Mapping

from foldmem.core.fields import Fields
from foldmem.folding.history import PROXY, Caller
from foldmem.readers.lenient import mapping, mappings, parse_object, short_name, string

_UNFOLD_TOOL = r"(.*foldmem\w*?[_.]|)unfold"
_IN_CODEX_SCRIPT = "mcp__foldmem__unfold"


def caller_of(headers: Mapping[str, str], request: Fields) -> Caller:
    """Return who sent a request. A client that names no folder is taken to work in the proxy's own."""
    host, session = host_and_session(headers)
    metadata = parse_object(headers.get("x-codex-turn-metadata", "")) or {}
    folder = next(iter(mapping(metadata.get("workspaces"))), "") or os.getcwd()
    forked_from = short_name(metadata.get("forked_from_thread_id"))
    return Caller(host, short_name(session), folder, _unfold_call(request), forked_from=forked_from)


def host_and_session(headers: Mapping[str, str]) -> tuple[str, str]:
    """Return the name of the host that sends such headers, and its session's."""
    if session := headers.get("x-claude-code-session-id"):
        agent = headers.get("x-claude-code-agent-id")
        return "claude-code", f"{session}/agent-{agent}" if agent else session
    if session := headers.get("thread-id"):
        return "codex", session
    host = "opencode" if "opencode" in headers.get("user-agent", "") else PROXY
    return host, headers.get("x-session-id", "")


def _unfold_call(request: Fields) -> str:
    """Return how to call the unfold tool, or "" if the request offers none. Codex's tools may be among its items."""
    for holder in (request, *mappings(request.get("input"))):
        for name, tool in _tools_in(holder):
            if re.fullmatch(_UNFOLD_TOOL, name):
                return f'the tool {name} with {{"handle": "HANDLE"}}'
            if f"{_IN_CODEX_SCRIPT}(" in string(tool.get("description")):
                # Printing the text itself spares the model a JSON string, with all of its escapes.
                script = f'text((await tools.{_IN_CODEX_SCRIPT}({{handle: "HANDLE"}})).content[0].text)'
                return f"the tool {tool.get('name')} with: {script}"
    return ""


def _tools_in(holder: Fields, prefix: str = "") -> Iterator[tuple[str, Fields]]:
    """Yield each tool after its full name, in any of the three APIs' shapes."""
    for tool in mappings(holder.get("tools")):
        fields = mapping(tool.get("function")) or tool
        name = prefix + string(fields.get("name"))
        if tool.get("type") == "namespace":
            yield from _tools_in(tool, f"{name}.")
        else:
            yield name, fields
