"""Claude Code."""

import os
from collections.abc import Iterator
from pathlib import Path

from foldmem.hosts import config_edits
from foldmem.hosts.config_edits import Edit, Fields, Host, Wish
from foldmem.integrations.tools import READING_TOOLS

NAME = "claude-code"
TIMEOUTS = dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop", "SubagentStop", "PreCompact", "SessionEnd"), 10)


def home() -> Path:
    return config_edits.folder("CLAUDE_CONFIG_DIR", "~/.claude")


def history() -> Iterator[Path]:
    for pattern in ("*/*.jsonl", "*/*/subagents/**/agent-*.jsonl", "*/memory/*.md"):
        yield from (home() / "projects").glob(pattern)


def edits(wish: Wish) -> dict[Path, Edit]:
    def settings(fields: Fields) -> None:
        config_edits.set_hooks(fields, NAME, TIMEOUTS, wish)
        rules = [f"mcp__{config_edits.SERVER}__{tool}" for tool in READING_TOOLS]
        allowed = fields.get("permissions", {}).get("allow", [])
        if wish.wired and wish.approve:
            config_edits.put(
                fields, ["permissions", "allow"], allowed + [rule for rule in rules if rule not in allowed]
            )
        elif not wish.wired and set(rules).intersection(allowed):
            config_edits.put(fields, ["permissions", "allow"], [rule for rule in allowed if rule not in rules])

    def servers(fields: Fields) -> None:
        command, *arguments = config_edits.launch("mcp")
        # Without alwaysLoad the tools are hidden behind a search.
        entry = {"type": "stdio", "command": command, "args": arguments, "alwaysLoad": True}
        config_edits.set_server(fields, "mcpServers", entry, wish)

    state = (home() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"
    return {home() / "settings.json": config_edits.in_json(settings), state: config_edits.in_json(servers)}


def left_to_do() -> str | None:
    is_off = config_edits.read_json(path := home() / "settings.json").get("disableAllHooks")
    return f'Claude Code runs no hooks. Remove "disableAllHooks" from {path}' if is_off else None


HOST = Host(NAME, "claude", home, history, edits, lambda: home() / "skills", ".claude/skills", left_to_do)
