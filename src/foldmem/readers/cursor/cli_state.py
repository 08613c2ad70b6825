"""What Cursor's CLI keeps about a chat apart from its transcript: its folder, and the results of its calls."""

import glob
import os
from collections import defaultdict

from foldmem.core.fields import Fields
from foldmem.core.turns import Message, ToolCall
from foldmem.readers import blocks, databases, places
from foldmem.readers.lenient import mapping, mappings, parse_object, string
from foldmem.readers.source_ids import checksum
from foldmem.readers.whole_chats import side_document


def working_folder(home: str, chat_id: str) -> str | None:
    """Return the folder in which a chat ran, if the CLI has recorded it."""
    for path in _files(home, chat_id, "meta.json"):
        return string(mapping(side_document(path, "meta.json")).get("cwd")) or None
    return None


class Results:
    """The results in a chat's `store.db`. A transcript's call has no id, so its tool and arguments find its result."""

    def __init__(self, home: str, chat_id: str) -> None:
        calls: dict[str, str] = {}
        results: dict[str, Fields] = {}
        for path in _files(home, chat_id, "store.db"):
            for part in _parts(path):
                if part.get("type") == "tool-call":
                    calls[string(part.get("toolCallId"))] = checksum([part.get("toolName"), part.get("args")])
                elif part.get("type") == "tool-result":
                    results[string(part.get("toolCallId"))] = part
        self._waiting: defaultdict[str, list[Fields | None]] = defaultdict(list)
        for call_id, key in calls.items():
            self._waiting[key].append(results.get(call_id))

    def take(self, call: ToolCall) -> list[Message]:
        """Return a list with the result of the next such call, or an empty list if it has none."""
        waiting = self._waiting[checksum([call.name, call.input])]
        result = waiting.pop(0) if waiting else None
        if not result:
            return []
        message = blocks.result_of(call.id, blocks.output_of(result.get("result")), bool(result.get("isError")))
        has_failed = message.text.startswith("Exit code: ") and not message.text.startswith("Exit code: 0")
        return [message._replace(is_error=message.is_error or has_failed)]


def _parts(path: str) -> list[Fields]:
    """Return the parts of every message in a store, oldest first. Its other blobs are not JSON."""
    parts = []
    with databases.snapshot(path, path, "Close Cursor's CLI, and import again.") as database:
        for (blob,) in database.execute("SELECT CAST(data AS TEXT) FROM blobs ORDER BY rowid"):
            parts += mappings((parse_object(string(blob)) or {}).get("content"))
    return parts


def _files(home: str, chat_id: str, name: str) -> list[str]:
    pattern = f"chats/*/{glob.escape(chat_id)}/{name}"
    other_home = os.path.join(places.folder_from("XDG_CONFIG_HOME", "~/.config"), "cursor")
    return places.files_in(home, pattern) or places.files_in(other_home, pattern)
