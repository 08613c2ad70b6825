"""The reader of Codex's transcripts, which it calls rollouts: how to recognise one, and where they are kept."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from foldmem.core.fields import Fields
from foldmem.readers.base import AgentReader, Batch

if TYPE_CHECKING:
    from foldmem.readers.opening import Opening

_XCODE_HOME = "Library/Developer/Xcode/CodingAssistant/codex"  # Under the user's home.
_OLD_HEADER_KEYS = {"id", "timestamp", "git", "cwd", "originator", "cli_version"}


def claims(opening: "Opening") -> bool:
    """Return whether the file is a compressed rollout, or one of its first rows is of a kind that only Codex writes."""
    name = os.path.basename(opening.path)
    if name.startswith("rollout-") and name.endswith(".jsonl.zst"):
        return True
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
    """Yield the path of each rollout, archived or compressed or not."""
    from pathlib import Path

    homes = [Path(home())]
    if not os.environ.get("CODEX_HOME"):
        homes.append(Path.home() / _XCODE_HOME)
    for each in homes:
        for folder in ("sessions", "archived_sessions"):
            for pattern in ("rollout-*.jsonl", "rollout-*.jsonl.zst"):
                yield from map(str, (each / folder).rglob(pattern))


def _rollout_of(session: str, near: str) -> str | None:
    """Return the path of a session's rollout, which has the session's id in its name."""
    beside = [entry.path for entry in os.scandir(os.path.dirname(near))]
    return next((path for path in (*beside, *history()) if f"{session}.jsonl" in os.path.basename(path)), None)


def _is_own_row(row: Fields) -> bool:
    match row:
        case {"type": "session_meta" | "response_item" | "event_msg" | "turn_context", "payload": dict()}:
            return True
        case {"record_type": "state"}:
            return True
        case {"id": str(), "timestamp": str()}:  # The header of the first versions has no type.
            return "instructions" in row or row.keys() <= _OLD_HEADER_KEYS
    return False


READER = AgentReader("codex", claims, read, history, transcript_of=_rollout_of, checked_version="0.177.3")
