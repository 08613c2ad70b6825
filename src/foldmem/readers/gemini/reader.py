"""The reader of Gemini CLI's chats: how to recognise one, and where they are kept."""

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from foldmem.core.fields import Fields
from foldmem.readers.base import AgentReader, Batch

if TYPE_CHECKING:
    from foldmem.readers.opening import Opening

# An object that has "sessionId", and "projectHash" or "startTime", before its first array or object.
_DOCUMENT_START = rb'(?s)\W*\{(?=[^\[{]*"sessionId"\s*:)[^\[{]*"(?:projectHash|startTime)"\s*:'


def claims(opening: "Opening") -> bool:
    """Return whether the file is a chat in JSON Lines, or the one JSON document that old versions write."""
    if any(map(_is_own_row, opening.agent_rows)):
        return True
    return not opening.has_plain_turn and not opening.is_array and bool(re.match(_DOCUMENT_START, opening.start))


def read(path: str, cursor: str | None, _session: str | None, ended: bool) -> Iterator[Batch]:
    """Yield what is new in a chat since `cursor`."""
    from foldmem.readers.gemini.files import read_chat

    return read_chat(path, cursor, ended)


def home() -> str:
    """Return the folder in which Gemini CLI keeps its settings and history."""
    above = os.path.expanduser(os.environ.get("GEMINI_CLI_HOME") or "~")
    return os.path.abspath(os.path.join(above, ".gemini"))


def history() -> Iterator[str]:
    """Yield the path of each chat. In macOS's sandbox, Gemini CLI keeps them under `.cache`."""
    from pathlib import Path

    for folder in (Path(home()), Path(home()).parent / ".cache/.gemini"):
        for path in folder.glob("tmp/*/chats/**/*"):
            if path.suffix in (".json", ".jsonl"):
                yield str(path)


def _subagents(path: str, session: str) -> list[str]:
    """Return the chats in the folder that is beside a session's, and named after it."""
    folder = os.path.join(os.path.dirname(path), session)
    if not os.path.isdir(folder):
        return []
    return [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name.endswith((".json", ".jsonl"))]


def _is_own_row(row: Fields) -> bool:
    match row:
        case {"sessionId": str(), "projectHash": _} | {"sessionId": str(), "startTime": _}:
            return True
        case {"type": "user" | "gemini", "id": str(), "timestamp": _, "content": _}:
            return True
    return False


READER = AgentReader("gemini", claims, read, history, subagents=_subagents)
