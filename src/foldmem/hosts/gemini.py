"""Gemini CLI."""

import json
from collections.abc import Iterator
from pathlib import Path

from foldmem.hosts import config_edits
from foldmem.hosts.config_edits import Edit, Fields, Host, Wish
from foldmem.integrations.tools import READING_TOOLS
from foldmem.readers.lenient import mapping

NAME = "gemini"
# Not PreCompress, which fires before nearly every request. Gemini keeps compacted messages in its transcript anyway.
TIMEOUTS = dict.fromkeys(("BeforeAgent", "AfterAgent", "SessionEnd"), 10_000)
POLICY = f"""# Written by foldmem: its tools that only read may run without asking.
[[rule]]
mcpName = "{config_edits.SERVER}"
toolName = {json.dumps(READING_TOOLS)}
decision = "allow"
priority = 100
"""


def home() -> Path:
    return config_edits.folder("GEMINI_CLI_HOME", "~") / ".gemini"


def history() -> Iterator[Path]:
    return (path for path in home().glob("tmp/*/chats/**/*") if path.suffix in (".json", ".jsonl"))


def edits(wish: Wish) -> dict[Path, Edit]:
    def settings(fields: Fields) -> None:
        config_edits.set_hooks(fields, NAME, TIMEOUTS, wish)
        command, *arguments = config_edits.launch("mcp")
        config_edits.set_server(fields, "mcpServers", {"command": command, "args": arguments}, wish)

    policy = (
        {home() / "policies" / "foldmem.toml": config_edits.whole(POLICY, wish)}
        if wish.approve or not wish.wired
        else {}
    )
    return {home() / "settings.json": config_edits.in_json(settings)} | policy


def left_to_do() -> str | None:
    fields = config_edits.read_json(path := home() / "settings.json")
    off = [key for key in ("hooksConfig", "hooks") if mapping(fields.get(key)).get("enabled") is False]
    return f'Gemini runs no hooks. Set "enabled" to true under "{off[0]}" in {path}' if off else None


HOST = Host(NAME, "gemini", home, history, edits, lambda: home() / "skills", ".gemini/skills", left_to_do)
