"""Making turns of opencode's messages, each of which is a list of parts that it fills in as they arrive."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields, IncomingMessage, from_base64
from foldmem.core.times import EPOCH
from foldmem.core.turns import Attachment, Message, Role, Thinking, ToolCall
from foldmem.readers import base
from foldmem.readers.base import Batch, SessionDetails
from foldmem.readers.lenient import checksum, mapping, mappings, moment, name, number, parsed, reply_meta, string
from foldmem.readers.reply_buffer import attributed, has_content

_KNOWN = (
    *("text", "reasoning", "file", "tool", "subtask", "agent"),
    *("step-start", "step-finish", "snapshot", "patch", "compaction", "retry"),
)


class Entry(NamedTuple):
    id: str
    data: Fields
    parts: list[Fields]


def read_entries(
    info: Fields, ids: list[str], entry_at: Callable[[int], Entry], cursor: str | None, ended: bool
) -> Iterator[Batch]:
    """`ids` are the session's messages in order. Only those after the cursor are fetched."""
    chat = SessionDetails(
        "opencode", name(info["id"]), name(info.get("parent_id")) or None, string(info.get("directory")) or None
    )
    chat, done = chat._replace(title=string(info.get("title")) or None), 0
    match parsed(cursor or ""):
        case {"count": int(count), "check": check, **rest} if count >= 0 and check == _check(chat, ids[:count]):
            chat = chat._replace(model=string(rest.get("model")) or None, used_tokens=number(rest.get("used")) or None)
            done = count
    said, unknown, length = list[IncomingMessage](), Counter[str](), 0
    while done < len(ids):
        entry, later = entry_at(done), (entry_at(index).data.get("role") for index in range(done + 1, len(ids)))
        if not (ended or _is_whole(entry) or "assistant" in later):  # A crash leaves a reply open for good.
            break
        at = moment(mapping(entry.data.get("time")).get("created")) or moment(info.get("time_created")) or EPOCH
        for source_id, message in _messages(entry, chat.parent is not None, unknown):
            said.append(IncomingMessage(chat.session, message, at, source_id))
            length += sum(map(len, message.texts())) + sum(len(each.data) for each in message.attachments)
            if usage := (message.meta or {}).get("usage"):
                chat = chat._replace(used_tokens=usage["input"] + usage["output"])
        chat, done = chat._replace(model=_model(entry.data) or chat.model), done + 1
        if length >= base.BATCH_BYTES:
            yield Batch(chat, said, _cursor(chat, ids[:done]), dict(unknown))
            said, unknown, length = [], Counter(), 0
    yield Batch(chat, said, _cursor(chat, ids[:done]), dict(unknown))


def _check(chat: SessionDetails, ids: list[str]) -> str:
    """Undoing a request deletes its messages."""
    return checksum([chat.session, ids])


def _cursor(chat: SessionDetails, ids: list[str]) -> str:
    return json.dumps({"count": len(ids), "check": _check(chat, ids), "model": chat.model, "used": chat.used_tokens})


def _is_whole(entry: Entry) -> bool:
    if entry.data.get("role") == "assistant":
        return bool(mapping(entry.data.get("time")).get("completed") or entry.data.get("error"))
    return any(
        part.get("type") in ("text", "compaction", "subtask") and not part.get("synthetic") for part in entry.parts
    )


def _messages(entry: Entry, is_agent: bool, unknown: Counter[str]) -> Iterator[tuple[str, Message]]:
    unknown.update(name(part.get("type")) or "malformed part" for part in entry.parts if part.get("type") not in _KNOWN)
    results = []
    if entry.data.get("role") == "user":
        message = _message("user", entry.parts)
        is_task = is_agent or any(part.get("type") == "subtask" for part in entry.parts)
        message = attributed(message, is_task, is_report=False)
    elif entry.data.get("role") == "assistant":
        tools = [_tool(part, index) for index, part in enumerate(entry.parts) if part.get("type") == "tool"]
        results = [(f"{entry.id}/{call.id}", result) for call, result in tools if result]
        meta = {"compaction": True} if entry.data.get("summary") is True else _meta(entry.data)
        message = _message("assistant", entry.parts)._replace(tool_calls=tuple(call for call, _ in tools), meta=meta)
    else:
        unknown["malformed message"] += 1
        return
    if has_content(message):
        yield from [(entry.id, message), *results]


def _message(role: Role, parts: list[Fields]) -> Message:
    own = [part for part in parts if not part.get("synthetic") and not part.get("ignored")]
    texts = [string(part.get("text") or part.get("prompt")) for part in own if part.get("type") in ("text", "subtask")]
    thoughts = [string(part.get("text")) for part in own if part.get("type") == "reasoning"]
    thinking = tuple(Thinking(thought) for thought in thoughts if thought)
    return Message(role, "\n".join(filter(None, texts)), thinking=thinking, attachments=_files(own))


def _tool(part: Fields, index: int) -> tuple[ToolCall, Message | None]:
    state = mapping(part.get("state"))
    call = ToolCall(
        string(part.get("callID")) or f"call_{index}", string(part.get("tool")) or "tool", state.get("input", {})
    )
    if state.get("status") not in ("completed", "error"):
        return call, None
    failed = state["status"] == "error" or bool(mapping(state.get("metadata")).get("exit"))
    text, files = string(state.get("output") or state.get("error")), _files(mappings(state.get("attachments")))
    return call, Message("tool", text, tool_call_id=call.id, is_error=failed, attachments=files)


def _files(parts: list[Fields]) -> tuple[Attachment, ...]:
    found = []
    for part in parts:
        match part:
            case {"type": "file", "mime": str(media_type), "url": str(url)} if media_type != "application/x-directory":
                _, inline, data = url.partition(";base64,")
                with suppress(BadInput):
                    found.append(
                        Attachment(media_type, from_base64(data)) if inline else Attachment(media_type, url=url)
                    )
    return tuple(found)


def _model(data: Fields) -> str:
    return "/".join(filter(None, (string(data.get("providerID")), string(data.get("modelID")))))


def _meta(data: Fields) -> Fields | None:
    tokens = mapping(data.get("tokens"))
    cached, written = (number(mapping(tokens.get("cache")).get(key)) for key in ("read", "write"))
    sent = number(tokens.get("input")) + cached + written
    return reply_meta(_model(data), input=sent, cached=cached, output=number(tokens.get("output"))) or None
