"""opencode. Its hooks are JavaScript, so a small plugin passes them on to ours."""

import json
from collections.abc import Iterator
from pathlib import Path

from foldmem.hosts import config_edits
from foldmem.hosts.config_edits import Edit, Fields, Host, Wish
from foldmem.machine.settings import opencode_database

NAME = "opencode"


def home() -> Path:
    return config_edits.folder("XDG_CONFIG_HOME", "~/.config") / "opencode"


def history() -> Iterator[Path]:
    return filter(Path.is_file, [Path(opencode_database())])


def edits(wish: Wish) -> dict[Path, Edit]:
    def config(fields: Fields) -> None:
        # It allows MCP tools unless told otherwise, so there is nothing to approve.
        config_edits.set_server(fields, "mcp", {"type": "local", "command": config_edits.launch("mcp")}, wish)

    plugin = (config_edits.FILES / "opencode.js").read_text("utf-8")
    plugin = plugin.replace('["foldmem", "hook", "opencode"]', json.dumps(config_edits.launch("hook", NAME)))
    files = [path for name in ("opencode.jsonc", "opencode.json") if (path := home() / name).exists()]
    chosen = (files or [home() / "opencode.json"])[: 1 if wish.wired else None]
    return dict.fromkeys(chosen, config_edits.in_json(config)) | {
        home() / "plugins" / "foldmem.js": config_edits.whole(plugin, wish)
    }


HOST = Host(NAME, "opencode", home, history, edits, lambda: home() / "skills", ".opencode/skills")
