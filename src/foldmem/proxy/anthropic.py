"""Folding a request to Anthropic's Messages API."""

import re
from collections.abc import Sequence

from foldmem.core.fields import Fields, as_role
from foldmem.core.text import to_json
from foldmem.core.turns import Role
from foldmem.folding.history import Cut
from foldmem.proxy.content import blocks_of, unmarked
from foldmem.readers.lenient import mappings, string

_THINKING = ("thinking", "redacted_thinking")
# Claude Code gives instructions in reminders inside the user's messages. Most later ones are passing notices.
_REMINDER = "<system-reminder>"
_LASTING_REMINDER = r"CLAUDE(\.local)?\.md|AGENTS\.md|skills are available|deferred tools"
_REMINDER_OPENING_CHARS = 1_000


def role_of(message: Fields) -> Role:
    """Return a message's role, which is `tool` if it holds results."""
    if any(block.get("type") == "tool_result" for block in blocks_of(message)):
        return "tool"
    return as_role(message.get("role"))


def identity(message: Fields) -> object:
    """Return a message without its cache marks and its thinking, which a client drops after a refused signature."""
    return [
        message.get("role"),
        *(unmarked(block) for block in blocks_of(message) if block.get("type") not in _THINKING),
    ]


def fixed_text(request: Fields) -> str:
    """Return a request's system prompt, its loaded tools and the reminders with which its history opens."""
    loaded = [tool for tool in mappings(request.get("tools")) if not tool.get("defer_loading")]
    return to_json([request.get("system"), loaded, _instructions_in(request["messages"][:1])])


def folded(request: Fields, cut: Cut) -> Fields:
    """Return the request under the cut."""
    messages: list[Fields] = request["messages"]
    gone = messages[: cut.start]
    carried = [messages[index] for index in cut.carried]
    kept = [*map(_without_thinking, messages[cut.start : cut.stale_before]), *messages[cut.stale_before :]]
    kept = [message for message in kept if message.get("content") or message["role"] == "system"]

    opening = [*_instructions_in(gone), {"type": "text", "text": cut.text}]
    for message in carried:
        if message["role"] == "user":
            opening += [block for block in blocks_of(message) if unmarked(block) not in opening]

    # A system message must follow the user's, and come last or before a reply.
    first_reply = next((index for index, message in enumerate(kept) if message["role"] == "assistant"), len(kept))
    requests = [message for message in kept[:first_reply] if message["role"] == "user"]
    system = [message for message in carried + kept[:first_reply] if message["role"] == "system"]
    history = [{"role": "user", "content": opening}, *requests, *_merged(system), *kept[first_reply:]]
    return request | {"messages": history} | _tools_kept_loaded(request, gone)


def _without_thinking(message: Fields) -> Fields:
    blocks = blocks_of(message)
    others = [block for block in blocks if block.get("type") not in _THINKING]
    return message if others == blocks else message | {"content": others}


def _instructions_in(messages: Sequence[Fields]) -> list[Fields]:
    """Return the reminders in the first message, and any later ones that last, each once and without our own."""
    texts = []
    for index, message in enumerate(messages):
        for block in blocks_of(message) if message.get("role") == "user" else ():
            text = string(block.get("text"))
            if not text.startswith(_REMINDER) or "</foldmem-" in text:
                continue
            if index == 0 or re.search(_LASTING_REMINDER, text[:_REMINDER_OPENING_CHARS]):
                texts.append(text)
    return [{"type": "text", "text": text} for text in dict.fromkeys(texts)]


def _merged(system: Sequence[Fields]) -> list[Fields]:
    """Return system messages as one. A later one's settings, such as the effort, replace an earlier one's."""
    if len(system) < 2:
        return list(system)
    fields: Fields = {}
    blocks = []
    for message in system:
        fields |= message
        blocks += blocks_of(message)
    return [fields | {"content": blocks}]


def _tools_kept_loaded(request: Fields, gone: Sequence[Fields]) -> Fields:
    """Return the request's `tools` if they must change. Only a reference in the history loads a deferred tool."""
    names: set[object] = set()
    for message in gone:
        for result in blocks_of(message):
            names.update(block.get("tool_name") for block in blocks_of(result) if block.get("type") == "tool_reference")
    if not names or "tools" not in request:
        return {}
    tools = []
    for tool in request["tools"]:
        tools.append(tool | {"defer_loading": False} if tool.get("name") in names else tool)
    return {"tools": tools}
