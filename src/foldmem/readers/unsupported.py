"""The files of other tools that foldmem knows of and does not read. An error names each for what it is."""

import os

from foldmem.readers.opening import Opening

_NOT_READ = "which foldmem cannot read."
# What a database is, after a column of each of its tables.
_DATABASES = (
    ({"messages": "parts", "sessions": "prompt_tokens"}, f"Crush's database, {_NOT_READ}"),
    ({"messages": "tool_name", "sessions": "source"}, f"Hermes's database, {_NOT_READ}"),
    ({"threads": "data_type"}, f"Zed's database, {_NOT_READ}"),
    (
        {"blobs": "data", "meta": "key"},
        "the state of a chat of Cursor's CLI. Give its transcript, in agent-transcripts.",
    ),
    (
        {"session_checkpoints": "thread_id", "sessions": "trashed"},
        "orager's index. Its sessions are the files beside it.",
    ),
)
# What a file is, after the keys of its first row.
_FIRST_ROWS = (
    ({"step_index", "source", "created_at"}, f"a transcript of Antigravity's, {_NOT_READ}"),
    ({"type", "protocol_version"}, f"a log of the older Kimi CLI's, {_NOT_READ}"),
)
_FILE_NAMES = {
    "ui_messages.json": "what Cline or Roo Code showed of a task. Give the api_conversation_history.json beside it.",
}


def description_of(opening: Opening) -> str | None:
    """Return what a file is and what to do about it, if it is one of these."""
    if opening.is_zip:
        return "a zip file that is damaged, or has no conversations of ChatGPT's or Claude.ai's. Unpack it first."
    for columns, description in _DATABASES:
        if opening.has_columns(columns):
            return description
    first_row = next(opening.agent_rows, {})
    for keys, description in _FIRST_ROWS:
        if keys <= first_row.keys():
            return description
    return _FILE_NAMES.get(os.path.basename(opening.path))
