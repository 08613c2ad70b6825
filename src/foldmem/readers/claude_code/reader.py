"""The reader of Claude Code's transcripts: how to recognise one, and where they are kept."""

import os
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from foldmem.core.fields import Fields
from foldmem.readers.base import AgentReader, Batch

if TYPE_CHECKING:
    from foldmem.readers.opening import Opening


def claims(opening: "Opening") -> bool:
    """Return whether one of the file's first rows is of a kind that only Claude Code writes."""
    if any(map(_is_qwen_row, islice(opening.agent_rows, 2))):
        return False
    return any(map(_is_own_row, opening.agent_rows))


def read(path: str, cursor: str | None, _session: str | None, ended: bool) -> Iterator[Batch]:
    """Yield what is new in a transcript since `cursor`."""
    from foldmem.readers.claude_code.transcript import ClaudeCodeParser
    from foldmem.readers.jsonl_tail import read_lines

    return read_lines(ClaudeCodeParser, path, cursor, ended)


def home() -> str:
    """Return the folder in which Claude Code keeps its settings and history."""
    return os.path.abspath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))


def history() -> Iterator[str]:
    """Yield the path of each session's and each sub-agent's transcript."""
    from pathlib import Path

    projects = Path(home(), "projects")
    yield from map(str, projects.glob("*/*.jsonl"))
    yield from map(str, projects.glob("*/*/subagents/**/agent-*.jsonl"))


def _is_own_row(row: Fields) -> bool:
    match row:
        case {"type": str(), "sessionId": str()} | {"type": "user" | "assistant", "uuid": str(), "message": dict()}:
            return True
        case {"type": "summary", "leafUuid": _} | {"type": "file-history-snapshot"}:
            return True
    return False


def _is_qwen_row(row: Fields) -> bool:
    """Return whether a row is Qwen Code's, which puts the same fields around Gemini's parts."""
    match row:
        case {"systemPayload": _} | {"message": {"parts": _}}:
            return True
    return False


def _is_subagent(path: str) -> bool:
    return "subagents" in path or "agent-" in os.path.basename(path)


READER = AgentReader(
    "claude-code",
    claims,
    read,
    history,
    side_suffixes=(".meta.json",),  # A sub-agent's description.
    is_subagent=_is_subagent,
)
