"""The reader of Cline: the tasks of its editor extension, and the sessions of its CLI."""

import os
import re
from collections.abc import Iterator

from foldmem.core.fields import Fields
from foldmem.core.turns import Message
from foldmem.readers import blocks, places
from foldmem.readers.cline import tasks
from foldmem.readers.content import as_report, as_task, reply_meta
from foldmem.readers.lenient import listed, mapping, mappings, number, short_name, string
from foldmem.readers.opening import Opening
from foldmem.readers.whole_chats import Chat, document_at, side_document, whole_reader

_SUFFIX = ".messages.json"
_TYPED = r"(?s)<user_input[^>\n]*>(.*)</user_input>"


def claims(opening: Opening) -> bool:
    """Return whether the file is a task of Cline's extension, or the messages of a session of its CLI."""
    if tasks.is_task(opening.path):
        return opening.is_array and not tasks.is_roos(opening.path)
    return opening.path.endswith(_SUFFIX) and {"version", "messages"} <= opening.document.keys()


def parse(path: str, _session: str | None, _ended: bool) -> Iterator[Chat]:
    """Yield the task or the session."""
    yield tasks.parse("cline", path) if tasks.is_task(path) else _cli_session(path)


def _cli_session(path: str) -> Chat:
    """Return the session in `ID/NAME.messages.json`. If NAME is not ID, it is a sub-agent's."""
    name = os.path.basename(path).removesuffix(_SUFFIX)
    lead = os.path.basename(os.path.dirname(os.path.abspath(path)))
    manifest = mapping(side_document(path, f"{lead}.json"))
    chat = Chat("cline", path, name, manifest.get("cwd"))
    if manifest and name != lead:
        chat.details = chat.details._replace(session=f"{short_name(lead)}/{chat.details.session}")
        chat.work_for(lead)
    chat.remember_time(manifest.get("started_at"))
    for row in mappings(mapping(document_at(path)).get("messages")):
        chat.remember_time(row.get("ts"))
        if row.get("role") in ("user", "assistant"):
            messages = blocks.messages_in(row["role"], [_as_block(block) for block in listed(row.get("content"))])
            chat.add(row.get("id") or row.get("content"), [_attributed(each, row, chat) for each in messages])
        else:
            chat.count_unknown(row.get("role"))
    return chat


def _as_block(block: object) -> object:
    """Return a block as it is, unless it is a result that lists the outcome of each command, file or query."""
    match block:
        case {"type": "tool_result", "tool_use_id": call_id, "content": [{"query": _, "success": _}, *_] as outcomes}:
            content: list[object] = []
            for outcome in mappings(outcomes):
                if len(outcomes) > 1:
                    content.append(f"{outcome.get('query')}:")
                content += listed(outcome.get("result"))
                if string(outcome.get("error")) not in string(outcome.get("result")):
                    content.append(outcome["error"])
            failed = not all(outcome.get("success") for outcome in mappings(outcomes))
            return blocks.result_block(call_id, content, failed)
    return block


def _attributed(message: Message, row: Fields, chat: Chat) -> Message:
    if mapping(row.get("metadata")).get("displayOnly"):  # An error that was shown in the place of a reply.
        return as_report(message)
    if message.role == "assistant":
        metrics = mapping(row.get("metrics"))
        counts = [number(metrics.get(key)) for key in ("inputTokens", "cacheReadTokens", "outputTokens")]
        model = string(mapping(row.get("modelInfo")).get("id"))
        meta = reply_meta(model, *counts, cache_write=number(metrics.get("cacheWriteTokens")))
        return message._replace(meta=meta or None)
    if message.role == "tool":
        return message
    prompt = message._replace(text=re.sub(_TYPED, r"\1", message.text))
    return as_task(prompt) if chat.details.parent else prompt


def history() -> list[str]:
    """Return the path of each session and each task."""
    data = places.folder_from("CLINE_DATA_DIR", os.path.join(places.folder_from("CLINE_DIR", "~/.cline"), "data"))
    own_files = places.files_in(data, f"sessions/*/*{_SUFFIX}", f"tasks/*/{tasks.FILE_NAME}")
    return own_files + places.editors_files(f"globalStorage/saoudrizwan.claude-dev/tasks/*/{tasks.FILE_NAME}")


READER = whole_reader("cline", claims, parse, history)
