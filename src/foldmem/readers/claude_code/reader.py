"""The reader of Claude Code's transcripts: how to recognise one, and where they are kept."""

import os
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from foldmem.core.fields import Fields
from foldmem.readers.base import AgentReader, Batch

if TYPE_CHECKING:
    from pathlib import Path

    from foldmem.readers.opening import Opening

# Under the user's home: where Xcode and the desktop app run Claude Code.
_OTHER_HOMES = (
    "Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig",
    "Library/Application Support/Claude/local-agent-mode-sessions/*/*/local_*/.claude",
)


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


def project_folders() -> "Iterator[Path]":
    """Yield the folder of each project's history. Unless one home is set, all the usual ones are looked in."""
    from pathlib import Path

    homes = [Path(home())]
    if not os.environ.get("CLAUDE_CONFIG_DIR"):
        homes.append(Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "claude"))
        for pattern in _OTHER_HOMES:
            homes += Path.home().glob(pattern)
    for each in homes:
        yield from each.glob("projects/*")


def history() -> Iterator[str]:
    """Yield the path of each session's and each sub-agent's transcript."""
    for project in project_folders():
        yield from map(str, project.glob("*.jsonl"))
        yield from map(str, project.glob("*/subagents/**/agent-*.jsonl"))


def _subagents(path: str, _session: str) -> Iterator[str]:
    for folder, _, names in os.walk(os.path.join(os.path.splitext(path)[0], "subagents")):
        for name in sorted(names):
            if name.startswith("agent-") and name.endswith(".jsonl"):
                yield os.path.join(folder, name)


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
    subagents=_subagents,
    checked_version="2.1.358",
)
