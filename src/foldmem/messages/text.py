"""Turns written out for a person or an agent to read."""

import re

from foldmem.core.limits import LABEL_BYTES
from foldmem.core.records import SessionInfo
from foldmem.core.text import one_line, to_json
from foldmem.core.times import minute
from foldmem.core.turns import Message, ToolCall, Turn


def as_text(message: Message) -> str:
    """The exact text, with thinking before it and calls and attachments after."""
    thinking = [f"[thinking] {thought.text}" for thought in message.thinking if thought.text]
    attached = [
        f"[attached {item.media_type}: {item.url or f'{len(item.data):,} bytes'}]" for item in message.attachments
    ]
    return "\n".join([*thinking, *filter(None, [message.text]), *map(_call, message.tool_calls), *attached])


def _call(call: ToolCall) -> str:
    """Arguments that are text stand as they are, since escaped code is hard to read and to copy."""
    arguments = call.input if isinstance(call.input, dict) else {"input": call.input}
    lines = [f"{name}: {value if isinstance(value, str) else to_json(value)}" for name, value in arguments.items()]
    return f"[call {call.name}] " + "\n".join(lines)


def markdown_heading(session: SessionInfo) -> str:
    goal = f"{fenced(session.goal)}\n" if session.goal else ""
    return f"# {inline(session.name)}\n\n{goal}"


def markdown_turn(turn: Turn) -> str:
    heading = f"## {turn.number}. {inline(turn.speaker or turn.role)}, {minute(turn.at)}"
    return f"{heading}\n\n`{turn.id}`\n\n{fenced(as_text(turn.message))}\n"


def fenced(text: str) -> str:
    """Inside a fence longer than any of its own, text cannot become a heading, a link or HTML."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", text))])
    return f"{fence}text\n{text}\n{fence}\n"


def inline(text: str) -> str:
    return re.sub(r"([\\`*_<>\[\]&#!|~])", r"\\\1", one_line(text, LABEL_BYTES))
