"""The reader of Continue's sessions, from its CLI or its editor extension. Each is one JSON document."""

from collections.abc import Iterator

from foldmem.core.fields import Fields
from foldmem.core.turns import Message
from foldmem.messages.text import fenced
from foldmem.readers import blocks, places
from foldmem.readers.content import as_summary, reply_meta
from foldmem.readers.lenient import listed, mapping, mappings, number, string
from foldmem.readers.opening import Opening
from foldmem.readers.whole_chats import Chat, document_at, side_document, whole_reader

_INDEX = "sessions.json"
_FAILED = ("errored", "canceled")


def claims(opening: Opening) -> bool:
    """Return whether the file is one JSON document with a session's id and its history."""
    return "sessionid" in opening.document and isinstance(opening.document.get("history"), list)


def parse(path: str, _session: str | None, _ended: bool) -> Iterator[Chat]:
    """Yield the session. Its messages have no times, so all get the time at which it started."""
    session = mapping(document_at(path))
    chat = Chat("continue", path, session.get("sessionId"), places.path_in(session.get("workspaceDirectory")))
    for entry in mappings(side_document(path, _INDEX)):
        if entry.get("sessionId") == session.get("sessionId"):
            chat.remember_time(entry.get("dateCreated"))

    items = mappings(session.get("history"))
    # The extension has a message for each result. The CLI has a result only in its call's state.
    answered = {string(mapping(item.get("message")).get("toolCallId")) for item in items}
    failed_calls = set()
    for item in items:
        message = mapping(item.get("message"))
        failed_calls |= {string(state.get("toolCallId")) for state in _states(item) if state.get("status") in _FAILED}
        written = [message.get("role"), message.get("content"), message.get("toolCalls")]
        if message.get("role") == "tool":
            call_id = string(message.get("toolCallId"))
            chat.add(written, [blocks.result_of(call_id, message.get("content"), call_id in failed_calls)])
        elif message.get("role") == "user":
            attached = [fenced(string(file.get("content"))) for file in mappings(item.get("contextItems"))]
            chat.add(written, [blocks.message_of("user", [*listed(message.get("content")), *attached])])
        elif message.get("role") in ("assistant", "thinking"):
            chat.add(written, [*_replies(item, message), *_results(item, answered)])
        elif message.get("role") != "system":
            chat.count_unknown(message.get("role"))
    yield chat


def _states(item: Fields) -> list[Fields]:
    return mappings(item.get("toolCallStates") or item.get("toolCallState"))


def _replies(item: Fields, message: Fields) -> list[Message]:
    if message.get("role") == "thinking":
        return [blocks.message_of("assistant", blocks.thinking_block(message.get("content")))]
    content = [*blocks.thinking_block(mapping(item.get("reasoning")).get("text")), *listed(message.get("content"))]
    content += blocks.chat_call_blocks(message.get("toolCalls") or [state.get("toolCall") for state in _states(item)])
    reply = blocks.message_of("assistant", content)
    if reply.text and reply.text == item.get("conversationSummary"):
        return [as_summary(reply)]
    usage = mapping(message.get("usage"))
    cached = number(mapping(usage.get("prompt_tokens_details")).get("cached_tokens"))
    sent = number(usage.get("prompt_tokens"))
    meta = reply_meta(string(usage.get("model")), sent, cached, number(usage.get("completion_tokens")))
    return [reply._replace(meta=meta or None)]


def _results(item: Fields, answered: set[str]) -> Iterator[Message]:
    for state in _states(item):
        call_id = string(state.get("toolCallId"))
        if call_id not in answered and state.get("status") in ("done", *_FAILED):
            texts = [string(output.get("content")) for output in mappings(state.get("output"))]
            yield blocks.result_of(call_id, texts, state["status"] in _FAILED)


def history() -> list[str]:
    """Return the path of each session."""
    paths = places.files_in(places.folder_from("CONTINUE_GLOBAL_DIR", "~/.continue"), "sessions/*.json")
    return [path for path in paths if not path.endswith(_INDEX)]


READER = whole_reader("continue", claims, parse, history)
