"""A conversation as a local model reads and writes it, the same in training and in use.

Many chat templates drop tool calls, so calls and results are spelled out in the text, in the tags of Hermes and Qwen.
"""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from foldmem.core.text import well_formed
from foldmem.core.turns import Message

CALL = "<tool_call>"


class Line(NamedTuple):
    role: str
    text: str
    is_learned: bool = False


def lines(messages: Iterable[Message], *, learn: bool = False) -> list[Line]:
    """A reply that shows a redaction's mark is not learned: a model must never write one."""
    spelled = ((message.role, well_formed(_spelled(message))) for message in messages)
    return [
        Line("user" if role == "tool" else role, text, learn and role == "assistant" and "[redacted:" not in text)
        for role, text in spelled
    ]


def offer(tools: Sequence[dict[str, Any]]) -> str:
    """The part of a system prompt that lists the tools."""
    listed = "\n".join(json.dumps(tool, ensure_ascii=False) for tool in tools)
    how = f'{CALL}\n{{"name": NAME, "arguments": {{…}}}}\n</tool_call>'
    return f"You can call these tools:\n{_inert(listed)}\nTo call one, write:\n{how}" if tools else ""


def parsed(reply: str) -> tuple[str, list[tuple[str, str]]]:
    """Its prose, and each call's name and arguments. A garbled call stays one, so that the model is told of it."""
    prose, *blocks = reply.split(CALL)
    return prose.rstrip(), [_call(block.partition("</tool_call>")[0]) for block in blocks]


def settled(reply: str) -> str:
    """The prose of an unfinished reply, less what may yet turn out to be a tag or half a character."""
    prose = reply.partition(CALL)[0].rstrip("\ufffd")
    start = prose.rfind("<")
    return (prose[:start] if start >= 0 and CALL.startswith(prose[start:]) else prose).rstrip()


def _spelled(message: Message) -> str:
    if message.role == "tool":
        return f"<tool_response>\n{_inert(message.text)}\n</tool_response>"
    calls = (json.dumps({"name": c.name, "arguments": c.input}, ensure_ascii=False) for c in message.tool_calls)
    return "\n".join(filter(None, [_inert(message.text), *(f"{CALL}\n{_inert(call)}\n</tool_call>" for call in calls)]))


def _inert(text: str) -> str:
    """The text cannot open or close a tag of ours. Within JSON, it still means the same."""
    return re.sub(r"<(?=/?tool_(?:call|response)>)", r"\\u003c", text)


def _call(block: str) -> tuple[str, str]:
    try:
        call = json.loads(block, strict=False)
        return str(call["name"]), json.dumps(call.get("arguments", {}))
    except (ValueError, LookupError, TypeError, RecursionError):
        named = re.search(r'"name": *"(\w+)"', block)
        return named[1] if named else "unnamed", block
