"""Reading chats from the database of Cursor's editor, which calls a chat a composer and a message a bubble.

The database also holds the user's access token. Only the keys of chats are read.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager

from foldmem.core.fields import Fields
from foldmem.core.turns import Message
from foldmem.readers import blocks, databases, places
from foldmem.readers.content import reply_meta
from foldmem.readers.lenient import listed, mapping, mappings, number, parse_object, string
from foldmem.readers.whole_chats import Chat, seconds, side_document

_USER = 1  # The type of a bubble that the person wrote.
_FINISHED = ("completed", "error", "cancelled")


def database_path() -> str:
    """Return where the editor keeps its database."""
    return os.path.join(places.editor_folder("Cursor"), "globalStorage", "state.vscdb")


def last_updates(path: str) -> dict[str, float]:
    """Return when each chat that has any message last changed, in seconds since 1970, by its id."""
    updates = {}
    with _opened(path) as database:
        for chat_id, composer in _values_under(database, "composerData"):
            if composer.get("fullConversationHeadersOnly") or composer.get("conversation"):
                updates[chat_id] = seconds(composer.get("lastUpdatedAt") or composer.get("createdAt"))
    return updates


def composer_of(path: str, chat_id: str) -> Fields:
    """Return the record of a chat, which lists its messages and so changes whenever it goes on."""
    with _opened(path) as database:
        return _value(database, "cursorDiskKV", f"composerData:{chat_id}")


def read_chat(path: str, chat_id: str, ended: bool) -> Chat | None:
    """Return a chat, or None if it has no messages there."""
    with _opened(path) as database:
        composer = _value(database, "cursorDiskKV", f"composerData:{chat_id}")
        bubbles = _bubbles(database, chat_id, composer) if composer else []
        if not bubbles:
            return None
        chat = Chat("cursor", path, chat_id, _folder(database, path, chat_id, composer, bubbles))
    chat.details = chat.details._replace(title=string(composer.get("name")) or None)
    chat.work_for(mapping(composer.get("subagentInfo")).get("parentComposerId"))
    chat.remember_time(composer.get("createdAt"))
    model = string(mapping(composer.get("modelConfig")).get("modelName"))
    for index, bubble in enumerate(bubbles):
        if not ended and bubble.get("bubbleId") in listed(composer.get("generatingBubbleIds")):
            break
        chat.remember_time(bubble.get("createdAt"))
        chat.add(bubble.get("bubbleId") or bubble.get("text"), _messages(bubble, model, f"call_{index}"))
    return chat


def _bubbles(database: sqlite3.Connection, chat_id: str, composer: Fields) -> list[Fields]:
    """Return a chat's bubbles in order. Old versions keep them in the composer itself."""
    by_id = dict(_values_under(database, f"bubbleId:{chat_id}"))
    order = [string(header.get("bubbleId")) for header in mappings(composer.get("fullConversationHeadersOnly"))]
    return [by_id[own] | {"bubbleId": own} for own in order if own in by_id] or mappings(composer.get("conversation"))


def _folder(database: sqlite3.Connection, path: str, chat_id: str, composer: Fields, bubbles: list[Fields]) -> str:
    """Return the chat's folder, from wherever this version of Cursor records it."""
    headers = mappings(_value(database, "ItemTable", "composer.composerHeaders").get("allComposers"))
    for record in [composer, *(header for header in headers if header.get("composerId") == chat_id)]:
        workspace = mapping(record.get("workspaceIdentifier"))
        listing = side_document(path, "..", "workspaceStorage", string(workspace.get("id")), "workspace.json")
        folder = mapping(workspace.get("uri")).get("fsPath") or mapping(listing).get("folder")
        if folder:
            return places.path_in(folder)
    for bubble in bubbles:
        for folder in listed(bubble.get("workspaceProjectDir") or bubble.get("workspaceUris")):
            return places.path_in(folder)
    return ""


def _messages(bubble: Fields, model: str, default_call_id: str) -> list[Message]:
    text = string(bubble.get("text") or bubble.get("rawText"))
    if bubble.get("type") == _USER:
        return [Message("user", text)]
    content: list[object] = []
    for thought in mappings(bubble.get("thinking") or bubble.get("allThinkingBlocks")):
        content += blocks.thinking_block(thought.get("text"))
    content.append(text)
    results = []
    tool = mapping(bubble.get("toolFormerData"))
    if tool.get("name"):
        call_id = string(tool.get("toolCallId")) or default_call_id
        content.append(blocks.call_block(call_id, tool["name"], tool.get("rawArgs") or tool.get("params")))
        if tool.get("status") in _FINISHED:
            results.append(_result(call_id, tool))
    tokens = mapping(bubble.get("tokenCount"))
    model = string(mapping(bubble.get("modelInfo")).get("modelName")) or model
    meta = reply_meta(model, number(tokens.get("inputTokens")), 0, number(tokens.get("outputTokens")))
    return [blocks.message_of("assistant", content)._replace(meta=meta or None), *results]


def _result(call_id: str, tool: Fields) -> Message:
    result = tool.get("result") or tool.get("error")
    result = parse_object(string(result)) or result
    failed = tool["status"] != "completed" or bool(mapping(result).get("exitCode") or mapping(result).get("rejected"))
    # An edit's arguments do not hold what it wrote.
    diff = mappings(mapping(mapping(tool.get("additionalData")).get("precomputedDiff")).get("lines"))
    signs = {"added": "+", "removed": "-"}
    changes = [signs.get(string(line.get("type")), " ") + string(line.get("content")) for line in diff]
    return blocks.result_of(call_id, "\n".join(changes) or blocks.output_of(result), failed)


def _values_under(database: sqlite3.Connection, prefix: str) -> Iterator[tuple[str, Fields]]:
    """Yield the rest of each key that starts with `PREFIX:`, and its value. A range can use the index."""
    query = "SELECT key, CAST(value AS TEXT) FROM cursorDiskKV WHERE key > ? AND key < ?"
    for key, value in database.execute(query, (f"{prefix}:", f"{prefix};")):
        yield key.removeprefix(f"{prefix}:"), parse_object(string(value)) or {}


def _value(database: sqlite3.Connection, table: str, key: str) -> Fields:
    if database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchone():
        for (value,) in database.execute(f"SELECT CAST(value AS TEXT) FROM {table} WHERE key = ?", (key,)):
            return parse_object(string(value)) or {}
    return {}


def _opened(path: str) -> AbstractContextManager[sqlite3.Connection]:
    return databases.snapshot(path, path, "Give the state.vscdb in Cursor's folder globalStorage.")
