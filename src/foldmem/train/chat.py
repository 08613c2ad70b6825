"""A conversation as the text that a local model reads and writes, which is the same in training and in use.

Many chat templates drop tool calls, so calls and results are written into the text, in the tags of Hermes and Qwen.
"""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from foldmem.core.text import well_formed
from foldmem.core.turns import Message

OPEN_CALL = "<tool_call>"
CLOSE_CALL = "</tool_call>"


class ChatLine(NamedTuple):
    """One message as a role that every chat template knows, and plain text."""

    role: str
    text: str
    is_learned: bool = False  # Whether training teaches the model to write it.


def lines(messages: Iterable[Message], *, learn: bool = False) -> list[ChatLine]:
    """Return the messages as chat lines. With `learn`, the assistant's are marked to be learned.

    A reply in which a secret was redacted is never learned, or the model would learn to write the marker.
    """
    result = []
    for message in messages:
        role = "user" if message.role == "tool" else message.role
        text = well_formed(_as_text(message))
        is_learned = learn and role == "assistant" and "[redacted:" not in text
        result.append(ChatLine(role, text, is_learned))
    return result


def tools_prompt(tools: Sequence[dict[str, Any]]) -> str:
    """Return the part of a system prompt that lists the tools and says how to call one, or "" if there are none."""
    if not tools:
        return ""
    schemas = "\n".join(json.dumps(tool, ensure_ascii=False) for tool in tools)
    example = _in_call_tags('{"name": NAME, "arguments": {…}}')
    return f"You can call these tools:\n{_escape_tags(schemas)}\nTo call one, write:\n{example}"


def parse_reply(reply: str) -> tuple[str, list[tuple[str, str]]]:
    """Split a model's reply into its prose and its calls, each a tool's name with its arguments as JSON."""
    prose, *blocks = reply.split(OPEN_CALL)
    calls = [_parse_call(block.partition(CLOSE_CALL)[0]) for block in blocks]
    return prose.rstrip(), calls


def streamable_prose(reply: str) -> str:
    """Return the prose of an unfinished reply, less an ending that may yet turn out to be a tag or half a character."""
    prose = reply.partition(OPEN_CALL)[0].rstrip("\N{REPLACEMENT CHARACTER}")
    before, bracket, after = prose.rpartition("<")
    if bracket and OPEN_CALL.startswith(bracket + after):
        prose = before
    return prose.rstrip()


def _as_text(message: Message) -> str:
    if message.role == "tool":
        return f"<tool_response>\n{_escape_tags(message.text)}\n</tool_response>"
    pieces = []
    if message.text:
        pieces.append(_escape_tags(message.text))
    for call in message.tool_calls:
        as_json = json.dumps({"name": call.name, "arguments": call.input}, ensure_ascii=False)
        pieces.append(_in_call_tags(_escape_tags(as_json)))
    return "\n".join(pieces)


def _in_call_tags(text: str) -> str:
    return f"{OPEN_CALL}\n{text}\n{CLOSE_CALL}"


def _escape_tags(text: str) -> str:
    """Escape our own tags, so that the text cannot open or close one. Inside JSON, it still means the same."""
    return re.sub(r"<(?=/?tool_(?:call|response)>)", r"\\u003c", text)


def _parse_call(block: str) -> tuple[str, str]:
    """Return a call's name and arguments. A garbled call is still a call, so that the model gets told of its error."""
    try:
        call = json.loads(block, strict=False)
        return str(call["name"]), json.dumps(call.get("arguments", {}))
    except (ValueError, LookupError, TypeError, RecursionError):
        if name := re.search(r'"name": *"(\w+)"', block):
            return name[1], block
        return "unnamed", block
