"""The reader of Codex's transcripts, which it calls rollouts: how to recognise one, and where they are kept."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from foldmem.core.fields import Fields
from foldmem.readers.base import AgentReader, Batch

if TYPE_CHECKING:
    from foldmem.readers.opening import Opening

_OLD_HEADER_KEYS = {"id", "timestamp", "git", "cwd", "originator", "cli_version"}


def claims(opening: "Opening") -> bool:
    """Return whether one of the file's first rows is of a kind that only Codex writes."""
    return any(map(_is_own_row, opening.agent_rows))


def read(path: str, cursor: str | None, _session: str | None, ended: bool) -> Iterator[Batch]:
    """Yield what is new in a rollout since `cursor`."""
    from foldmem.readers.codex.rollout import CodexParser
    from foldmem.readers.jsonl_tail import read_lines

    return read_lines(CodexParser, path, cursor, ended)


def home() -> str:
    """Return the folder in which Codex keeps its settings and history."""
    return os.path.abspath(os.path.expanduser(os.environ.get("CODEX_HOME") or "~/.codex"))


def history() -> Iterator[str]:
    """Yield the path of each rollout, archived or not."""
    from pathlib import Path

    for folder in ("sessions", "archived_sessions"):
        yield from map(str, Path(home(), folder).rglob("rollout-*.jsonl"))


def _is_own_row(row: Fields) -> bool:
    match row:
        case {"type": "session_meta" | "response_item" | "event_msg" | "turn_context", "payload": dict()}:
            return True
        case {"record_type": "state"}:
            return True
        case {"id": str(), "timestamp": str()}:  # The header of the first versions has no type.
            return "instructions" in row or row.keys() <= _OLD_HEADER_KEYS
    return False


READER = AgentReader("codex", claims, read, history)
