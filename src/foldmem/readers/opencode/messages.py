"""Making turns of one of opencode's messages, which is a list of parts that opencode fills in as they arrive."""

from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields, from_base64
from foldmem.core.turns import Attachment, Message, Role, Thinking, ToolCall
from foldmem.readers.content import as_summary, as_task, has_content, join_lines, reply_meta, with_usage, without_advice
from foldmem.readers.lenient import mapping, mappings, number, short_name, string

_KNOWN_PARTS = (
    "text",
    "reasoning",
    "file",
    "tool",
    "subtask",
    "agent",
    "step-start",
    "step-finish",
    "snapshot",
    "patch",
    "compaction",
    "retry",
)


class StoredMessage(NamedTuple):
    """A message as opencode keeps it."""

    id: str
    info: Fields  # Its role, times, model and token counts.
    parts: list[Fields]


def is_whole(stored: StoredMessage) -> bool:
    """Return whether opencode has finished writing the message."""
    if stored.info.get("role") == "assistant":
        return bool(mapping(stored.info.get("time")).get("completed") or stored.info.get("error"))
    for part in stored.parts:
        if part.get("type") in ("text", "compaction", "subtask") and not part.get("synthetic"):
            return True
    return False


def to_turns(stored: StoredMessage, in_subagent: bool) -> list[tuple[str, Message]]:
    """Return the message and then the result of each of its calls, each after its source id."""
    role = stored.info.get("role")
    if role == "assistant":
        return _reply_and_results(stored)
    if role != "user":
        return []
    prompt = _message("user", stored.parts)
    if not has_content(prompt):
        return []
    if in_subagent or any(part.get("type") == "subtask" for part in stored.parts):
        prompt = as_task(prompt)
    return [(stored.id, prompt)]


def count_unknown(stored: StoredMessage, unknown: Counter[str]) -> None:
    """Count in `unknown`, by kind, whatever of the message cannot be read."""
    for part in stored.parts:
        if part.get("type") not in _KNOWN_PARTS:
            unknown[short_name(part.get("type")) or "malformed part"] += 1
    if stored.info.get("role") not in ("user", "assistant"):
        unknown["malformed message"] += 1


def model_of(stored: StoredMessage) -> str:
    """Return the model that wrote a reply, as `provider/id`, or an empty text if none is named."""
    names = (string(stored.info.get("providerID")), string(stored.info.get("modelID")))
    return "/".join(filter(None, names))


def _reply_and_results(stored: StoredMessage) -> list[tuple[str, Message]]:
    calls = []
    results = []
    for index, part in enumerate(stored.parts):
        if part.get("type") != "tool":
            continue
        call_id = string(part.get("callID")) or f"call_{index}"
        state = mapping(part.get("state"))
        calls.append(ToolCall(call_id, string(part.get("tool")) or "tool", state.get("input", {})))
        if state.get("status") in ("completed", "error"):
            results.append((f"{stored.id}/{call_id}", _result(call_id, state)))
    reply = _message("assistant", stored.parts)._replace(tool_calls=tuple(calls), meta=_meta(stored) or None)
    if not has_content(reply):
        return []
    if stored.info.get("summary") is True:
        reply = with_usage(as_summary(reply), mapping(reply.meta).get("usage"))
    return [(stored.id, reply), *results]


def _message(role: Role, parts: list[Fields]) -> Message:
    """Return the text, thinking and files of these parts, less the parts that opencode or a plugin added."""
    own_parts = [part for part in parts if not part.get("synthetic") and not part.get("ignored")]
    texts = []
    thinking = []
    for part in own_parts:
        if part.get("type") in ("text", "subtask"):
            texts.append(string(part.get("text") or part.get("prompt")))
        elif part.get("type") == "reasoning" and string(part.get("text")):
            thinking.append(Thinking(part["text"]))
    return Message(role, join_lines(texts), thinking=tuple(thinking), attachments=_attachments(own_parts))


def _result(call_id: str, state: Fields) -> Message:
    exit_code = mapping(state.get("metadata")).get("exit")
    failed = state["status"] == "error" or bool(exit_code)
    text = without_advice(string(state.get("output") or state.get("error")))
    attachments = _attachments(mappings(state.get("attachments")))
    return Message("tool", text, tool_call_id=call_id, is_error=failed, attachments=attachments)


def _attachments(parts: list[Fields]) -> tuple[Attachment, ...]:
    attachments = []
    for part in parts:
        match part:
            case {"type": "file", "mime": str(media_type), "url": str(url)} if media_type != "application/x-directory":
                _, is_inline, data = url.partition(";base64,")
                if is_inline:
                    with suppress(BadInput):
                        attachments.append(Attachment(media_type, from_base64(data)))
                else:
                    attachments.append(Attachment(media_type, url=url))
    return tuple(attachments)


def _meta(stored: StoredMessage) -> Fields:
    tokens = mapping(stored.info.get("tokens"))
    cache = mapping(tokens.get("cache"))
    cached = number(cache.get("read"))
    written = number(cache.get("write"))
    sent = number(tokens.get("input")) + cached + written
    thinking = number(tokens.get("reasoning"))
    output = number(tokens.get("output"))
    if number(tokens.get("total")) != sent + output:  # Only older versions count thinking as output too.
        output += thinking
    return reply_meta(model_of(stored), sent, cached, output, cache_write=written, thinking=thinking)
