"""Rendering turns as plain text or Markdown, for a person or an agent to read."""

import re

from foldmem.core.limits import LABEL_BYTES
from foldmem.core.records import SessionInfo
from foldmem.core.text import one_line, to_json
from foldmem.core.times import format_minute
from foldmem.core.turns import Message, ToolCall, Turn


def as_text(message: Message) -> str:
    """Return the message's exact text, with its thinking before it and its calls and attachments after."""
    lines = [f"[thinking] {thought.text}" for thought in message.thinking if thought.text]
    if message.text:
        lines.append(message.text)
    lines += map(_call_as_text, message.tool_calls)
    for attachment in message.attachments:
        url_or_size = attachment.url or f"{len(attachment.data):,} bytes"
        lines.append(f"[attached {attachment.media_type}: {url_or_size}]")
    return "\n".join(lines)


def markdown_heading(session: SessionInfo) -> str:
    """Return the start of a session's Markdown page: its name, and its goal if it has one."""
    heading = f"# {inline(session.name)}\n\n"
    if session.goal:
        heading += f"{fenced(session.goal)}\n"
    return heading


def markdown_turn(turn: Turn) -> str:
    """Return a turn as a section of a Markdown page."""
    heading = f"## {turn.number}. {inline(turn.speaker or turn.role)}, {format_minute(turn.at)}"
    return f"{heading}\n\n`{turn.id}`\n\n{fenced(as_text(turn.message))}\n"


def fenced(text: str) -> str:
    """Return the text in a Markdown code block that it cannot close, so it cannot become a heading, a link or HTML."""
    longest_own_fence = max(re.findall(r"`{3,}", text), key=len, default="``")
    fence = longest_own_fence + "`"
    return f"{fence}text\n{text}\n{fence}\n"


def inline(text: str) -> str:
    """Return the text as one short line, with Markdown's special characters escaped."""
    return re.sub(r"([\\`*_<>\[\]&#!|~])", r"\\\1", one_line(text, LABEL_BYTES))


def _call_as_text(call: ToolCall) -> str:
    """Write a call with one argument a line. Text is not written as JSON, since escaped code is hard to copy."""
    arguments = call.input if isinstance(call.input, dict) else {"input": call.input}
    lines = []
    for name, value in arguments.items():
        text = value if isinstance(value, str) else to_json(value)
        lines.append(f"{name}: {text}")
    return f"[call {call.name}] " + "\n".join(lines)
