"""The reader of Goose's sessions: its database, the JSON Lines of versions before 1.10, and its JSON exports."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields, parse_json
from foldmem.readers import blocks, databases, places
from foldmem.readers.content import as_report, as_task
from foldmem.readers.lenient import listed, mapping, mappings, parse_object, string
from foldmem.readers.opening import Opening
from foldmem.readers.whole_chats import Chat, document_at, rows_at, seconds, whole_reader

_REMEDY = "Give Goose's sessions.db."
# The types of block that only tell the person something, or ask them for a permission.
_NOTICES = (
    *("toolConfirmationRequest", "actionRequired", "systemNotification"),
    *("contextLengthExceeded", "summarizationRequested", "conversationCompacted"),
)


def claims(opening: Opening) -> bool:
    """Return whether the file is Goose's database, or starts with what it records about a session."""
    if opening.is_database:
        return opening.has_columns({"sessions": "working_dir", "messages": "content_json"})
    about = opening.document or opening.first_object
    return "working_dir" in about and "role" not in about and ("description" in about or "conversation" in about)


def parse(path: str, session: str | None, _ended: bool) -> Iterator[Chat]:
    """Yield one session of the database, all of them if `session` is None, or that of any other file."""
    if databases.is_database(path):
        yield from _stored_chats(path, session)
    elif "conversation" in Opening(path).document:
        about = mapping(document_at(path))
        yield _chat(path, about, mappings(about.get("conversation")))
    else:
        rows = rows_at(path)
        yield _chat(path, next(rows, {}), rows)


def _stored_chats(path: str, session: str | None) -> Iterator[Chat]:
    with databases.snapshot(path, path, _REMEDY) as database:
        for about in database.execute("SELECT * FROM sessions WHERE id = coalesce(?, id)", (session,)).fetchall():
            query = "SELECT * FROM messages WHERE session_id = ? ORDER BY created_timestamp, rowid"
            rows = database.execute(query, (about["id"],))
            yield _chat(path, dict(about), (_as_message(dict(row)) for row in rows))


def _as_message(row: Fields) -> Fields:
    with suppress(BadInput):
        content = parse_json(string(row.get("content_json")))
        metadata = parse_object(string(row.get("metadata_json")))
        return {"role": row.get("role"), "created": row["created_timestamp"], "content": content, "metadata": metadata}
    return {}


def _chat(path: str, about: Fields, rows: Iterable[Fields]) -> Chat:
    chat = Chat("goose", path, about.get("id"), about.get("working_dir"), about.get("name") or about.get("description"))
    is_subagent = about.get("session_type") == "sub_agent"
    if is_subagent:
        chat.work_for(about.get("parent_session_id"))
    for row in rows:
        if row.get("role") not in ("user", "assistant"):
            chat.count_unknown(row.get("role"))
            continue
        chat.remember_time(row.get("created"))
        content = [_as_block(block) for block in mappings(row.get("content")) if block.get("type") not in _NOTICES]
        messages = blocks.messages_in(row["role"], content)
        if messages and messages[-1].role == "user":
            if mapping(row.get("metadata")).get("userVisible") is False:  # Such as the summary of a compaction.
                messages[-1] = as_report(messages[-1])
            elif is_subagent:
                messages[-1] = as_task(messages[-1])
        # An upgrade copies the old files into the database with more keys, so the id is made of the words alone.
        chat.add([(message.text, message.tool_calls) for message in messages], messages)
    return chat


def _as_block(block: Fields) -> Fields:
    match block:
        case {"type": "toolRequest" | "frontendToolRequest", "toolCall": {"value": dict(call)}}:
            return blocks.call_block(block.get("id"), call.get("name"), call.get("arguments"))
        case {"type": "toolResponse", "toolResult": dict(result)}:
            value = result.get("value")
            content = mappings(value.get("content") if isinstance(value, dict) else value)
            # A tool often gives its output twice: once for the model and once for the person.
            for_model = [part for part in content if mapping(part.get("annotations")).get("audience") != ["user"]]
            failed = result.get("status") == "error" or bool(mapping(value).get("isError"))
            return blocks.result_block(block.get("id"), [*(for_model or content), *listed(result.get("error"))], failed)
        case {"type": "redactedThinking"}:
            return block | {"type": "redacted_thinking"}
    return block


def history() -> list[str]:
    """Return the path of the database, and of each session from before it."""
    folders = [
        os.path.join(places.data_home(), "goose"),
        os.path.join(places.folder_from("APPDATA", "~/AppData/Roaming"), "Block", "goose", "data"),
    ]
    if os.environ.get("GOOSE_PATH_ROOT"):
        folders = [os.path.join(os.environ["GOOSE_PATH_ROOT"], "data")]
    paths = []
    for folder in folders:
        paths += places.files_in(folder, "sessions/sessions.db", "sessions/*.jsonl")
    return paths


def _list_sessions(path: str) -> dict[str, float] | None:
    if not databases.is_database(path):
        return None
    with databases.snapshot(path, path, _REMEDY) as database:
        rows = database.execute("SELECT session_id, max(created_timestamp) FROM messages GROUP BY session_id")
        return {str(session): seconds(changed) for session, changed in rows}


def _session_version(path: str, session: str) -> object:
    with databases.snapshot(path, path, _REMEDY) as database:
        query = "SELECT count(*), max(rowid), sum(length(content_json)) FROM messages WHERE session_id = ?"
        return list(database.execute(query, (session,)).fetchone())


READER = whole_reader("goose", claims, parse, history, _list_sessions, _session_version)
